"""The parameters of the built-in schedules."""

from typing import ClassVar, Literal, Self

from lawgold._support.errors import InputError
from lawgold.parameters.base import InputPath, field
from lawgold.parameters.kinds import Learner, Scale, Schedule, Source


class Bounded(Schedule):
    min_level: float | None = field(None, "The hardest level. By default the learner's.")
    max_level: float | None = field(None, "The easiest level. By default the learner's.")

    moves: ClassVar[bool] = False

    def on_scale(self, scale: Scale) -> Self:
        names = [n for n in ("min_level", "max_level", "start_level") if hasattr(self, n)]
        levels = {name: getattr(self, name) for name in names}
        for name, level in levels.items():
            if level is None:
                levels[name] = getattr(scale, name)
            else:
                scale.check(self.key(name), level, self.moves)
        low, high, start = levels["min_level"], levels["max_level"], levels.get("start_level")
        if low is not None and high is not None:
            if low >= high:
                raise InputError(f"schedule.min_level, {low:g}, must be below max_level, {high:g}.")
            if start is not None and not low <= start <= high:
                if getattr(self, "start_level", None) is not None:
                    raise InputError(
                        f"schedule.start_level is {start:g}, but it must lie between min_level, "
                        f"{low:g}, and max_level, {high:g}."
                    )
                levels["start_level"] = min(max(start, low), high)
        return self.model_copy(update=levels)


class Targeted(Bounded):
    target_accuracy: float = field(0.85, "The proportion correct to aim for.", ge=0.5, le=1)

    @property
    def target(self) -> float:
        return self.target_accuracy


class Stepping(Bounded):
    start_level: float | None = field(None, "The first level. By default the learner's.")

    moves: ClassVar[bool] = True


class RunningAverage(Targeted, Stepping):
    """Moves the level by gain × (target − recent accuracy) after each trial."""

    implementation: ClassVar[str] = "lawgold.schedules.staircases:RunningAverageKernel"

    kind: Literal["running-average"] = "running-average"
    window: int = field(20, "Trials in the running average.", ge=1, le=100_000)
    gain: float = field(0.1, "Step for each unit of missed accuracy.", gt=0, le=1e6)
    warmup: int = field(0, "Trials after which the level does not yet move.", ge=0, le=10**9)


class UpDown(Stepping):
    """Harder after `down` correct trials in a row, and easier after `up` errors in a row."""

    implementation: ClassVar[str] = "lawgold.schedules.staircases:UpDownKernel"

    kind: Literal["up-down"] = "up-down"
    down: int = field(3, "Correct trials in a row that make it harder.", ge=1, le=100)
    up: int = field(1, "Errors in a row that make it easier.", ge=1, le=100)
    step: float = field(0.1, "The step, in either direction.", gt=0, le=1e6)

    @property
    def target(self) -> float:
        """The accuracy at which the two kinds of run are equally likely to come first.

        >>> round(UpDown(down=3, up=1).target, 3)
        0.794
        """
        low, high = 0.0, 1.0
        for _ in range(50):
            p = (low + high) / 2
            down = p ** (self.down - 1) * (1 - (1 - p) ** self.up)
            up = (1 - p) ** (self.up - 1) * (1 - p**self.down)
            low, high = (p, high) if down < up else (low, p)
        return p

    @property
    def rule(self) -> tuple[int, int, float, float]:
        return self.down, self.up, self.step, self.step


class WeightedUpDown(Targeted, Stepping):
    """Harder after every correct trial and easier after every error, by unequal steps."""

    implementation: ClassVar[str] = "lawgold.schedules.staircases:UpDownKernel"

    kind: Literal["weighted-up-down"] = "weighted-up-down"
    step: float = field(
        0.1, "The step up. The step down is (1 − target) / target times as large.", gt=0, le=1e6
    )

    @property
    def rule(self) -> tuple[int, int, float, float]:
        return 1, 1, self.step * (1 - self.target) / self.target, self.step


class Oracle(Targeted):
    """Knows the learner's skill, and sets the level at which it meets the target exactly."""

    implementation: ClassVar[str] = "lawgold.schedules.oracle:OracleKernel"

    kind: Literal["oracle"] = "oracle"

    def check(self, learner: Learner) -> None:
        if reason := learner.why_no_oracle:
            raise InputError(
                f"the oracle schedule cannot drive the learner {learner.kind}: {reason}. "
                "Use schedule.kind=running-average."
            )


class Fixed(Schedule):
    """The same level on every trial."""

    implementation: ClassVar[str] = "lawgold.schedules.planned:StimuliKernel"

    kind: Literal["fixed"] = "fixed"
    level: float | None = field(None, "The level. By default the learner's first level.")

    @property
    def levels(self) -> tuple[float | None]:
        return (self.level,)

    def on_scale(self, scale: Scale) -> Self:
        if self.level is None:
            return self.model_copy(update={"level": scale.start_level})
        scale.check("schedule.level", self.level)
        return self


class ConstantStimuli(Schedule):
    """A level drawn at random from a list on every trial."""

    implementation: ClassVar[str] = "lawgold.schedules.planned:StimuliKernel"

    kind: Literal["constant-stimuli"] = "constant-stimuli"
    levels: tuple[float, ...] = field(
        (0, 0.032, 0.064, 0.128, 0.256, 0.512, 0.999),
        "The levels, each equally likely.",
        min_length=1,
        validate_default=True,
    )

    def on_scale(self, scale: Scale) -> Self:
        for level in sorted(self.levels, reverse=True):
            scale.check("a value of schedule.levels", level)
        return self


class Ramp(Schedule):
    """From one level to another over the phase, whatever the learner does."""

    implementation: ClassVar[str] = "lawgold.schedules.planned:RampKernel"
    continues: ClassVar[bool] = False

    kind: Literal["ramp"] = "ramp"
    start_level: float = field(0.9, "The level of the first trial.")
    end_level: float = field(0.1, "The level of the last trial.")
    spacing: Literal["log", "linear"] = field("log", "Equal ratios, or equal differences.")

    def on_scale(self, scale: Scale) -> Self:
        for name in ("start_level", "end_level"):
            scale.check(self.key(name), getattr(self, name))
            if self.spacing == "log" and getattr(self, name) <= 0:
                raise InputError(f"{self.key(name)} must be above 0, or schedule.spacing linear.")
        return self


class Replay(Schedule):
    """The trials of a real session, in their order."""

    implementation: ClassVar[str] = "lawgold.schedules.replay:ReplayKernel"

    kind: Literal["replay"] = "replay"
    file: InputPath = field(..., "A table with a row for each trial.")
    level_column: str | None = field(None, "The column of levels, if its name is unusual.")
    direction_column: str | None = field(None, "The column of directions, likewise.")
    duration_column: str | None = field(None, "The column of viewing times, likewise.")
    sheet: str | None = field(None, "The sheet, if a workbook has several tables.")

    def source(self, seed: int) -> Source:
        columns = self.level_column, self.direction_column, self.duration_column, self.sheet
        return Source("lawgold.schedules.replay:read_session", (self.file, *columns))
