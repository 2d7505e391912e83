"""The tables `[task]`, `[evaluation]` and `[record]`."""

from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from lawgold.parameters.base import Parameters, field

TrialVariable = Literal[
    "level", "side", "duration", "choice", "correct", "decision", "expected_reward"
]
Angle = Annotated[float, Field(ge=-360, le=360)]


class Task(Parameters):
    """The two stimuli to be told apart."""

    table: ClassVar[str] = "task"

    directions: tuple[Angle, Angle] = field(
        (-90.0, 90.0), "Directions of motion on sides −1 and +1, degrees."
    )
    duration: float = field(1.0, "Viewing time, seconds.", gt=0, le=60)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if (self.directions[0] - self.directions[1]) % 360 == 0:
            raise ValueError(f"task.directions, {list(self.directions)}, are the same direction.")
        return self


class Evaluation(Parameters):
    """The test with learning frozen."""

    table: ClassVar[str] = "evaluation"

    levels: int = field(20, "Levels tested, evenly spaced in their logarithm.", ge=2, le=1000)
    min_level: float = field(0.001, "The hardest of them.", gt=0)
    max_level: float = field(1.0, "The easiest of them.", gt=0)
    trials_per_level: int = field(100, "Trials at each, on random sides.", ge=1, le=1_000_000)
    method: Literal["auto", "simulate", "expected"] = field(
        "auto",
        "`auto` draws the counts from the learner's known accuracy where that is valid, and "
        "otherwise simulates each trial. `expected` fits that accuracy with no sampling noise.",
    )
    solver: Literal["newton", "scikit-learn"] = field(
        "newton", "What computes the logistic regression. The two agree to six digits."
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_level >= self.max_level:
            raise ValueError("evaluation.min_level must be below evaluation.max_level.")
        return self


class Record(Parameters):
    """What is kept. It never changes what happens."""

    table: ClassVar[str] = "record"

    checkpoints: int = field(
        20,
        "Frozen tests in each phase, besides the one at its start. With 0, only its end is tested.",
        ge=0,
        le=10_000,
    )
    trials: bool | tuple[TrialVariable, ...] | None = field(
        None,
        "Keep every trial: true, false, or a list of variables. True in a run, false in a scan.",
    )
    weights: bool | None = field(
        None, "Keep the weights at each checkpoint. True in a run, false in a scan."
    )
    state: bool = field(True, "Keep what is needed to continue or retest a run. Scans never do.")

    @property
    def trial_variables(self) -> tuple[str, ...]:
        if isinstance(self.trials, tuple):
            return self.trials
        return get_args(TrialVariable) if self.trials else ()
