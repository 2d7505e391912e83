"""A table that comes in kinds, as the learner and the schedule do."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import ClassVar, Self

from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_word
from lawgold.parameters.base import Parameters, Values
from lawgold.parameters.fields import Effect, field

OWN = "own"  # the kind of a user's own object


class Kind(Parameters):
    """Giving a subclass a `kind` of its own makes that kind available everywhere."""

    kinds: ClassVar[dict[str, type[Self]]]
    default_kind: ClassVar[str]
    compiled: ClassVar[bool] = True  # False sends the trial loop through plain Python
    saves_state: ClassVar[bool] = True  # so that a saved run can go on

    kind: str = field("", "")

    @classmethod
    def __pydantic_init_subclass__(cls, **options: object) -> None:
        kind = cls.model_fields["kind"].default
        if not kind:
            return
        if vars(cls).keys() & {"respond", "learn", "next", "update"}:
            raise InputError(
                f"{cls.__name__} extends a class that only holds parameters, so its methods would "
                f"never be called. Write your own {cls.table} as a plain class."
            )
        # Dask's workers first make a user's class empty, with its parent's kind, and then fill it.
        if not cls._is_built_in(kind):
            cls.kinds[kind] = cls  # type: ignore[assignment]

    @classmethod
    def _is_built_in(cls, kind: str) -> bool:
        return getattr(cls.kinds.get(kind), "__module__", "").startswith("lawgold.")

    def model_post_init(self, context: object) -> None:
        if self._is_built_in(self.kind) and type(self) is not self.kinds[self.kind]:
            raise InputError(
                f"{type(self).__name__} would be run as the built-in {self.kind}. "
                f"Give it a `kind` of its own, or write your own {self.table} as a plain class."
            )

    @classmethod
    def find_kinds(cls) -> None:
        """Import `parameters` from each folder beside the module of this class."""
        package = import_module(cls.__module__.rpartition(".")[0])
        for folder in pkgutil.iter_modules(package.__path__):
            if folder.ispkg:
                import_module(f"{package.__name__}.{folder.name}.parameters")

    @classmethod
    def named_kinds(cls) -> dict[str, type[Self]]:
        """Those that a file can ask for, with the default first."""
        names = sorted(cls.kinds.keys() - {OWN}, key=lambda kind: (kind != cls.default_kind, kind))
        return {name: cls.kinds[name] for name in names}

    @classmethod
    def of_kind(cls, kind: object) -> type[Self]:
        if normal_word(kind) not in cls.kinds:
            choices = nearest(str(kind), cls.named_kinds())
            raise InputError(f"{cls.table}.kind is {kind!r}, which does not exist. {choices}")
        return cls.kinds[normal_word(kind)]

    @classmethod
    def _unknown(cls, name: str) -> str:
        owners = [kind for kind, other in cls.named_kinds().items() if name in other.model_fields]
        if not owners:
            return super()._unknown(name)
        own = [other for other in cls.model_fields if other != "kind"]
        return (
            f"{cls.key(name)} belongs to the {cls.table} {' or '.join(owners)}, not to "
            f"{cls.model_fields['kind'].default}, which has {', '.join(own)}."
        )

    def departures(self) -> Iterator[tuple[str, object, Effect]]:
        yield self.key("kind"), self.kind, Effect(theory=True)
        yield from super().departures()

    def given(self) -> Values:
        return {"kind": self.kind, **super().given()}
