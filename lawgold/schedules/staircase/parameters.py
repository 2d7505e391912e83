"""The parameters of the staircases."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field

from lawgold._support.errors import InputError
from lawgold._support.roots import boundary
from lawgold.parameters.fields import field
from lawgold.parameters.scale import Scale
from lawgold.schedules.parameters import EACH, Bounded, Setting, Targeted

if TYPE_CHECKING:
    from lawgold.schedules.staircase.kernel import StaircaseKernel

Step = Annotated[float, Field(gt=0, le=1e6)]
Steps = Step | Annotated[tuple[Step, ...], Field(min_length=1)]
SHRINKING = "In a list, each reversal moves on to the next, and the last one stays."


class Staircase(Bounded):
    start_level: float | None = field(
        None, "The first level. By default the learner's.", affects=EACH, theory=True
    )

    moves: ClassVar[bool] = True

    def on_scale(self, scale: Scale) -> Self:
        bounded = super().on_scale(scale)
        low, high, start = bounded.min_level, bounded.max_level, self._level("start_level", scale)
        if low is not None and high is not None and start is not None:
            if self.start_level is not None and not low <= start <= high:
                raise InputError(
                    f"schedule.start_level is {start:g}, but it must lie between min_level, "
                    f"{low:g}, and max_level, {high:g}."
                )
            start = min(max(start, low), high)
        return bounded.model_copy(update={"start_level": start})

    @property
    def shrinkings(self) -> int:
        """The reversals that are reached by other steps than its last."""
        return 0

    def build(self, specs: Sequence[Self], setting: Setting) -> "StaircaseKernel":
        return self.build_on(specs, setting.learners.scale)

    def build_on(self, specs: Sequence[Self], scale: Scale) -> "StaircaseKernel":
        """A staircase needs to know no more of a learner, so a real observer can have one."""
        raise NotImplementedError


class RunningAverage(Targeted, Staircase):
    """Moves the level by gain × (target − recent accuracy) after each trial."""

    kind: Literal["running-average"] = "running-average"
    window: int = field(
        20, "Trials in the running average.", affects=EACH, theory=True, ge=1, le=100_000
    )
    gain: float = field(
        0.1, "Step for each unit of missed accuracy.", affects=EACH, theory=True, gt=0, le=1e6
    )
    warmup: int = field(
        0,
        "Trials after which the level does not yet move.",
        affects=EACH,
        theory=True,
        ge=0,
        le=10**9,
    )

    def build_on(self, specs: Sequence[Self], scale: Scale) -> "StaircaseKernel":
        from lawgold.schedules.staircase.kernel import RunningAverageKernel

        return RunningAverageKernel.of(specs, scale)


class Stepping(Staircase):
    """Takes a step after some correct trials in a row, or some errors in a row."""

    if TYPE_CHECKING:  # each kind describes its own
        step: Steps

    @property
    def rule(self) -> tuple[int, int, float]:
        """Those two numbers of trials, and the step down as a share of the step up."""
        raise NotImplementedError

    @property
    def steps(self) -> tuple[float, ...]:
        return self.step if isinstance(self.step, tuple) else (self.step,)

    @property
    def shrinkings(self) -> int:
        return len(self.steps) - 1

    def build_on(self, specs: Sequence[Self], scale: Scale) -> "StaircaseKernel":
        from lawgold.schedules.staircase.kernel import UpDownKernel

        return UpDownKernel.of(specs, scale)


class UpDown(Stepping):
    """Harder after `down` correct trials in a row, and easier after `up` errors in a row."""

    for_users: ClassVar[tuple[str, ...]] = ("target",)

    kind: Literal["up-down"] = "up-down"
    down: int = field(3, "Correct trials in a row that make it harder.", affects=EACH, ge=1, le=100)
    up: int = field(1, "Errors in a row that make it easier.", affects=EACH, ge=1, le=100)
    step: Steps = field(0.1, f"The step up. {SHRINKING}", affects=EACH)
    step_ratio: float = field(
        1.0, "The step down, as a share of the step up.", affects=EACH, ge=0.001, le=1000
    )

    @property
    def target(self) -> float:
        """The accuracy at which the steps down and the steps up cancel.

        >>> round(UpDown(down=3, up=1).target, 3)
        0.794
        """

        def rises(p: float) -> bool:
            down = p ** (self.down - 1) * (1 - (1 - p) ** self.up)
            up = (1 - p) ** (self.up - 1) * (1 - p**self.down)
            return self.step_ratio * down < up

        return boundary(rises, 0.0, 1.0)

    @property
    def rule(self) -> tuple[int, int, float]:
        return self.down, self.up, self.step_ratio


class WeightedUpDown(Targeted, Stepping):
    """Harder after every correct trial and easier after every error, by unequal steps."""

    kind: Literal["weighted-up-down"] = "weighted-up-down"
    step: Steps = field(
        0.1,
        f"The step up. The step down is (1 − target) / target times as large. {SHRINKING}",
        affects=EACH,
        theory=True,
    )

    @property
    def rule(self) -> tuple[int, int, float]:
        return 1, 1, (1 - self.target) / self.target
