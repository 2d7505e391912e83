"""What `help` says of a class of parameters: its own fields, and nothing of pydantic's."""

from typing import TYPE_CHECKING, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from lawgold.parameters.fields import effect_of

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class Documented(ModelMetaclass):
    """Adds the fields to a class's docstring, and lists only the members that users call."""

    model_fields: dict[str, FieldInfo]
    for_users: tuple[str, ...]

    def __init__(cls, *args: object, **options: object) -> None:
        lines = [_line(name, info) for name, info in cls.model_fields.items() if name != "kind"]
        if cls.__doc__ and lines:
            text = cls.__doc__.rstrip().replace("\n    ", "\n")  # as Python 3.13 does itself
            cls.__doc__ = "\n".join([text, "", "Args:", *lines])

    def __dir__(cls) -> list[str]:
        return list(cls.for_users)


def meaning(info: FieldInfo) -> str:
    """A parameter's description, with whatever it needs to have an effect."""
    needs = " and ".join(map(str, effect_of(info).needs))
    return f"{info.description} It needs {needs}." if needs else info.description or ""


def _line(name: str, info: FieldInfo) -> str:
    if not info.description:  # a table, or a list of them
        table = (*get_args(info.annotation), info.annotation)[0]
        return f"    {name}: {(table.__doc__ or '').partition(chr(10))[0]}"
    default = "" if info.is_required() or info.default is None else f" Default: {info.default!r}."
    return f"    {name}: {meaning(info)}{default}"
