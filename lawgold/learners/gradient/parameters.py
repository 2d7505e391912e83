"""The parameters of the gradient learner."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from lawgold._support.inputs import Inputs
from lawgold._support.noise_shapes import parse_noise
from lawgold.learners.parameters import BatchedLearner
from lawgold.parameters.fields import Affects, field
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold.learners.batch import LearnerBatch, Setup


class Gradient(BatchedLearner):
    """The learner of the analytic theory, trial by trial."""

    precision_means: ClassVar[str] = "inverse scale of the decision noise, β"
    # Its step is the true gradient, whatever the feedback says.
    design_keys: ClassVar = ("task.prior", "feedback.share")

    kind: Literal["gradient"] = "gradient"
    noise: str = field(
        "gaussian", "gaussian, laplace, cauchy, logistic, or a SciPy distribution such as t(3)."
    )
    choices: int = field(2, "Possible answers.", ge=2, le=360)
    learning_rate: float = field(
        0.01, "η, in β += η·Δ·p(βΔ).", affects=Affects.LEARNER, ge=0, le=1e6
    )
    initial_precision: float = field(1.0, "β before training.", ge=1e-6, le=1e6)

    @classmethod
    def _clean(cls, name: str, value: object) -> object:
        value = super()._clean(name, value)
        if name == "noise" and isinstance(value, str):
            family, arguments = parse_noise(value)
            value = family if arguments is None else value.strip().lower()
        return value

    @property
    def title(self) -> str:
        title = f"Gradient learner with {self.noise} noise"
        return title if self.choices == 2 else f"{title}, {self.choices} choices"

    @property
    def trial_cost(self) -> int:
        return super().trial_cost * (self.choices - 1)  # each accumulator draws its noise

    def choices_in(self, task: Task) -> int:
        return self.choices

    def prepare(self, inputs: Inputs, seed: int) -> None:
        from lawgold.learners.gradient.learner import tabulate

        for choices in 2, self.choices:
            inputs.get(tabulate, self.noise, choices)

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.gradient.learner import GradientBatch

        return GradientBatch(specs, setup)
