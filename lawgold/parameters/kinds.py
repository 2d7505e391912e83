"""The two exchangeable parts of an experiment, as parameters: the learner and the schedule.

Subclassing `Learner` or `Schedule` with a `kind` makes that kind available everywhere. The code
that runs it is named by `implementation`, and imported only when it is used.
"""

import math
from collections.abc import Hashable
from typing import Any, ClassVar, Literal, NamedTuple, Self

from lawgold._support.checks import not_a_proportion
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_word
from lawgold.parameters.base import Parameters


class Scale(NamedTuple):
    """What a learner's level is. A higher level is always easier."""

    name: str
    steps: Literal["linear", "log", "logit"]  # the axis along which a staircase moves
    min_level: float | None  # these three are None where they depend on data
    max_level: float | None
    start_level: float | None

    def check(self, key: str, level: float, moves: bool = False) -> None:
        """Refuse an impossible level. One that `moves` must also be off the ends of its axis."""
        low, high = {"linear": (-math.inf, math.inf), "log": (0, math.inf), "logit": (0, 1)}[
            self.steps
        ]
        if high == 1 and level > 1:
            raise InputError(not_a_proportion(key, level))
        if level < low or (moves and level in (low, high)):
            ends = f"between {low} and {high}" if high == 1 else f"above {low}"
            why = f", because a staircase moves along its {self.steps}" if moves else ""
            raise InputError(f"{key} is {level:g}, but the {self.name} must lie {ends}{why}.")


COHERENCE = Scale("coherence", "logit", 0.001, 0.999, 0.9)


class Source(NamedTuple):
    """Something loaded or computed once for a whole run or scan: `loader(*arguments)`."""

    loader: str
    arguments: tuple[Hashable, ...]


class Part(Parameters):
    kinds: ClassVar[dict[str, Any]]
    implementation: ClassVar[str]
    # Other kinds' parameters that survive a change to this kind, so that it can refuse them.
    unsupported: ClassVar[tuple[str, ...]] = ()
    compiled: ClassVar[bool] = True  # False sends the trial loop through plain Python

    kind: str

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            cls.kinds[kind] = cls

    @classmethod
    def of_kind(cls, kind: object) -> type[Self]:
        if normal_word(kind) not in cls.kinds:
            choices = nearest(str(kind), sorted(set(cls.kinds) - {"own"}))
            raise InputError(f"{cls.table}.kind is {kind!r}, which does not exist. {choices}")
        return cls.kinds[normal_word(kind)]

    @classmethod
    def _unknown(cls, name: str) -> str:
        owners = [kind for kind, other in cls.kinds.items() if name in other.model_fields]
        owners = [kind for kind in owners if kind != "own"]
        if not owners:
            return super()._unknown(name)
        return (
            f"{cls.key(name)} belongs to the {cls.table} {' or '.join(owners)}, not to "
            f"{cls.model_fields['kind'].default}, which has {', '.join([*cls.model_fields][1:])}."
        )

    def given(self) -> dict[str, Any]:
        return {"kind": self.kind, **super().given()}

    def source(self, seed: int) -> Source | None:
        return None


class Learner(Part):
    """What answers the trials."""

    table: ClassVar[str] = "learner"
    kinds: ClassVar[dict[str, Any]] = {}

    precision_means: ClassVar[str] = "slope of the logistic regression of correct on level"
    # Its own defaults for the rest of the experiment, such as `trials` and `[schedule]`.
    defaults: ClassVar[dict[str, Any]] = {}
    # Parameters that may differ within a batch, and change between phases.
    adjustable: ClassVar[tuple[str, ...]] = ()
    # Whether `[task]` and `[evaluation]` apply to it.
    psychometric: ClassVar[bool] = True
    # Whether its frozen trials take as long as training trials, and so count as progress.
    slow_test: ClassVar[bool] = False

    @property
    def title(self) -> str:
        """How summaries and figures name it."""
        return self.kind

    @property
    def scale(self) -> Scale:
        return COHERENCE

    @property
    def size(self) -> int:
        """The number of weights, from which work and memory are estimated."""
        return 1

    @property
    def trial_cost(self) -> int:
        """A trial's work in weight updates, with the loop's own bookkeeping."""
        return self.size + 200

    @property
    def why_no_oracle(self) -> str | None:
        """Why its accuracy at a level is not known, if it is not."""
        return None

    def check(self, experiment: Any) -> None:
        """Refuse an experiment that it cannot run."""

    def check_duration(self, duration: float) -> None:
        """Refuse a viewing time that it cannot simulate."""

    def coordinates(self, experiment: Any) -> dict[str, Any]:
        """The labels of any records of its own, each as (dimension, values)."""
        return {}

    def recorded_bytes(self, experiment: Any) -> float:
        """The size of those records, for one learner."""
        return 0


class Schedule(Part):
    """What chooses each trial's level."""

    table: ClassVar[str] = "schedule"
    kinds: ClassVar[dict[str, Any]] = {}

    # Whether it goes on where it was when the next phase has the same schedule and task.
    continues: ClassVar[bool] = True

    @property
    def target(self) -> float | None:
        """The accuracy at which it settles, if there is one."""
        return None

    def on_scale(self, scale: Scale) -> Self:
        """A copy that is checked against a learner's scale, and takes its defaults from it."""
        return self

    def check(self, learner: Learner) -> None:
        """Refuse a learner that it cannot drive."""
