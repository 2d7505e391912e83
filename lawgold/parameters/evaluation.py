"""The table `[evaluation]`."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from lawgold.parameters.base import Parameters
from lawgold.parameters.fields import field


class Evaluation(Parameters):
    """The test with learning frozen."""

    table: ClassVar[str] = "evaluation"

    levels: int = field(
        20, "Levels tested, evenly spaced in their logarithm.", theory=True, ge=2, le=1000
    )
    min_level: float = field(0.001, "The hardest of them.", theory=True, gt=0)
    max_level: float = field(1.0, "The easiest of them.", theory=True, gt=0)
    trials_per_level: int = field(
        100, "Trials at each, where any are simulated or drawn.", theory=True, ge=1, le=1_000_000
    )
    method: Literal["expected", "auto", "simulate"] = field(
        "expected",
        "What precision is fitted to. `expected` is the learner's chance of being right. The "
        "others count answers: `simulate` in simulated trials, and `auto` in binomial draws where "
        "the accuracy is known.",
        theory=True,
    )
    solver: Literal["newton", "scikit-learn"] = field(
        "newton", "What computes the logistic regression. The two agree to six digits.", theory=True
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_level >= self.max_level:
            raise ValueError("evaluation.min_level must be below evaluation.max_level.")
        return self
