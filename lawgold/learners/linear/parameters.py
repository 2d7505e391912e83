"""The parameters of the linear learners. The defaults are those of Wilson et al. (2019)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from lawgold._support.errors import InputError
from lawgold.learners.parameters import STRENGTH, Learner
from lawgold.parameters.base import Values
from lawgold.parameters.fields import Affects, Unless, field
from lawgold.parameters.interventions import Forgetting, Intervention
from lawgold.parameters.scale import Scale

if TYPE_CHECKING:
    from lawgold.learners.batch import LearnerBatch, Setup


class LinearLearner(Learner):
    """Weights w that learn the direction e along which two Gaussian clouds differ."""

    precision_means: ClassVar[str] = "cosine of the angle between the weights and the true ones"
    variables: ClassVar[dict[str, str]] = {
        "test_accuracy": "proportion correct at a stimulus strength of 1"
    }
    defaults: ClassVar[Values] = {"trials": 400, "schedule": {"kind": "oracle"}}
    design_keys: ClassVar = ("task.prior", "feedback.share", "feedback.false_share")

    dimensions: int = field(50, "Dimensions of the stimulus.", ge=2, le=10**9)
    stimulus_noise: float = field(1.0, "SD of the stimulus in each dimension.", ge=0.01, le=100)

    @property
    def scale(self) -> Scale:
        return STRENGTH._replace(start_level=3 * self.stimulus_noise)

    def check_intervention(self, intervention: Intervention) -> None:
        if not isinstance(intervention, Forgetting):
            super().check_intervention(intervention)
        if not intervention.reaches_all:
            raise InputError(f"the learner {self.kind} has no neurons to choose among.")


class Perceptron(LinearLearner):
    """The teacher–student perceptron, which adds each stimulus that it gets wrong."""

    precision_means: ClassVar[str] = "cotangent of the angle between the weights and the teacher's"
    variables: ClassVar[dict[str, str]] = {}
    defaults: ClassVar[Values] = {"trials": 1000, "schedule": {"kind": "oracle"}}

    kind: Literal["perceptron"] = "perceptron"
    dimensions: int = field(100, "Dimensions of the stimulus.", ge=2, le=10**9)
    stimulus_noise: float = field(
        2.0, "λ, the SD of the stimulus in each direction but the teacher's.", ge=0.01, le=100
    )
    learning_rate: float = field(
        1.0, "The share of the stimulus that is added.", affects=Affects.LEARNER, ge=0, le=1e6
    )
    initial_angle: float = field(
        72.0, "The first weights lie within this angle of the teacher's, degrees.", ge=0.1, le=89
    )

    @property
    def title(self) -> str:
        return f"Perceptron in {self.dimensions:,} dimensions"

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.linear.learner import PerceptronBatch

        return PerceptronBatch(specs, setup)


class LogisticPerceptron(LinearLearner):
    """A perceptron that learns from every trial, by the gradient of the logistic loss."""

    kind: Literal["logistic-perceptron"] = "logistic-perceptron"
    learning_rate: float = field(
        0.05, "The step after a confident error.", affects=Affects.LEARNER, ge=0, le=1e6
    )
    steepness: float = field(
        3.0,
        "Slope of the logistic function of w·x / |w|.",
        Unless("learner.learning_rate", 0),
        ge=0,
        le=1e6,
    )
    head_start: float = field(0.5, "Added to the first weights along e.", ge=0, le=1e6)

    @property
    def title(self) -> str:
        return f"Logistic perceptron in {self.dimensions:,} dimensions"

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.linear.learner import LogisticBatch

        return LogisticBatch(specs, setup)


class Bayesian(LinearLearner):
    """The exact posterior over e. It is the negative control: easier is always better."""

    kind: Literal["bayesian"] = "bayesian"

    @property
    def title(self) -> str:
        return f"Bayesian learner in {self.dimensions:,} dimensions"

    @property
    def scale(self) -> Scale:
        # It starts at chance, so the oracle's first level is the easiest there is. Without a
        # modest bound, that one trial would give e away.
        return super().scale._replace(max_level=5 * self.stimulus_noise)

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.linear.learner import BayesianBatch

        return BayesianBatch(specs, setup)
