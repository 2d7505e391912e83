"""The parameters of the schedules that are planned in advance."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from lawgold._support.errors import InputError
from lawgold.parameters.fields import field
from lawgold.parameters.scale import Scale
from lawgold.schedules.parameters import EACH, Schedule, Setting

if TYPE_CHECKING:
    from lawgold.trial.players import ScheduleKernel


class Fixed(Schedule):
    """The same level on every trial."""

    kind: Literal["fixed"] = "fixed"
    level: float | None = field(
        None, "The level. By default the learner's first level.", affects=EACH, theory=True
    )

    @property
    def levels(self) -> tuple[float | None]:
        return (self.level,)

    def on_scale(self, scale: Scale) -> Self:
        if self.level is None:
            return self.model_copy(update={"level": scale.start_level})
        scale.check("schedule.level", self.level)
        return self

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.planned.kernel import StimuliKernel

        return StimuliKernel.of(specs)


class ConstantStimuli(Schedule):
    """A level drawn at random from a list on every trial."""

    kind: Literal["constant-stimuli"] = "constant-stimuli"
    levels: tuple[float, ...] = field(
        (0.0, 0.032, 0.064, 0.128, 0.256, 0.512, 0.999),
        "The levels, each equally likely.",
        affects=EACH,
        theory=True,
        min_length=1,
    )

    def on_scale(self, scale: Scale) -> Self:
        for level in sorted(self.levels, reverse=True):
            scale.check("a value of schedule.levels", level)
        return self

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.planned.kernel import StimuliKernel

        return StimuliKernel.of(specs)


class Ramp(Schedule):
    """From one level to another over the phase, whatever the learner does."""

    continues: ClassVar[bool] = False

    kind: Literal["ramp"] = "ramp"
    start_level: float = field(0.9, "The level of the first trial.", affects=EACH, theory=True)
    end_level: float = field(0.1, "The level of the last trial.", affects=EACH, theory=True)
    spacing: Literal["log", "linear"] = field(
        "log", "Equal ratios, or equal differences.", affects=EACH, theory=True
    )

    def on_scale(self, scale: Scale) -> Self:
        for name in ("start_level", "end_level"):
            scale.check(self.key(name), getattr(self, name))
            if self.spacing == "log" and getattr(self, name) <= 0:
                raise InputError(f"{self.key(name)} must be above 0, or schedule.spacing linear.")
        return self

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.planned.kernel import RampKernel

        return RampKernel.of(specs, setting.trials)
