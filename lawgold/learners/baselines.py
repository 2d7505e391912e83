"""The parameters of the baseline learners. The defaults are those of Wilson et al. (2019)."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import StringConstraints

from lawgold._support.noise_shapes import parse_noise
from lawgold.learners.mlp import arrays
from lawgold.parameters.base import InputPath, field
from lawgold.parameters.kinds import Learner, Scale, Source

STRENGTH = Scale("stimulus strength", "log", 1e-6, 1e4, 1.0)


class Baseline(Learner):
    """A learner that measures its own skill, with no psychometric function to fit."""

    psychometric: ClassVar[bool] = False
    adjustable: ClassVar[tuple[str, ...]] = ("learning_rate",)


class LinearLearner(Baseline):
    """Weights w that learn the direction e along which two Gaussian clouds differ."""

    precision_means: ClassVar[str] = "cosine of the angle between the weights and the true ones"
    defaults: ClassVar[dict[str, Any]] = {"trials": 400, "schedule": {"kind": "oracle"}}

    dimensions: int = field(50, "Dimensions of the stimulus.", ge=2, le=10**9)
    stimulus_noise: float = field(1.0, "SD of the stimulus in each dimension.", ge=0.01, le=100)

    @property
    def scale(self) -> Scale:
        return STRENGTH._replace(start_level=3 * self.stimulus_noise)


class Perceptron(LinearLearner):
    """The teacher–student perceptron, which adds each stimulus that it gets wrong."""

    implementation: ClassVar[str] = "lawgold.learners.linear:Perceptrons"
    precision_means: ClassVar[str] = "cotangent of the angle between the weights and the teacher's"
    defaults: ClassVar[dict[str, Any]] = {"trials": 1000, "schedule": {"kind": "oracle"}}

    kind: Literal["perceptron"] = "perceptron"
    dimensions: int = field(100, "Dimensions of the stimulus.", ge=2, le=10**9)
    stimulus_noise: float = field(
        2.0, "λ, the SD of the stimulus in each direction but the teacher's.", ge=0.01, le=100
    )
    learning_rate: float = field(1.0, "The share of the stimulus that is added.", ge=0, le=1e6)
    initial_angle: float = field(
        72.0, "The first weights lie within this angle of the teacher's, degrees.", ge=0.1, le=89
    )

    @property
    def title(self) -> str:
        return f"Perceptron in {self.dimensions:,} dimensions"


class LogisticPerceptron(LinearLearner):
    """A perceptron that learns from every trial, by the gradient of the logistic loss."""

    implementation: ClassVar[str] = "lawgold.learners.linear:LogisticPerceptrons"

    kind: Literal["logistic-perceptron"] = "logistic-perceptron"
    learning_rate: float = field(0.05, "The step after a confident error.", ge=0, le=1e6)
    steepness: float = field(3.0, "Slope of the logistic function of w·x / |w|.", ge=0, le=1e6)
    head_start: float = field(0.5, "Added to the first weights along e.", ge=0, le=1e6)

    @property
    def title(self) -> str:
        return f"Logistic perceptron in {self.dimensions:,} dimensions"


class Bayesian(LinearLearner):
    """The exact posterior over e. It is the negative control: easier is always better."""

    implementation: ClassVar[str] = "lawgold.learners.linear:Bayesians"
    adjustable: ClassVar[tuple[str, ...]] = ()

    kind: Literal["bayesian"] = "bayesian"

    @property
    def title(self) -> str:
        return f"Bayesian learner in {self.dimensions:,} dimensions"

    @property
    def scale(self) -> Scale:
        # It starts at chance, so the oracle's first level is the easiest there is. Without a
        # modest bound, that one trial would give e away.
        return super().scale._replace(max_level=5 * self.stimulus_noise)


class Gradient(Baseline):
    """The learner of the analytic theory, trial by trial."""

    implementation: ClassVar[str] = "lawgold.learners.gradient:GradientLearners"
    precision_means: ClassVar[str] = "inverse scale of the decision noise, β"

    kind: Literal["gradient"] = "gradient"
    noise: str = field(
        "gaussian", "gaussian, laplace, cauchy, logistic, or a SciPy distribution such as t(3)."
    )
    learning_rate: float = field(0.01, "η, in β += η·Δ·p(βΔ).", ge=0, le=1e6)
    initial_precision: float = field(1.0, "β before training.", ge=1e-6, le=1e6)

    @classmethod
    def _clean(cls, name: str, value: Any) -> tuple[str, Any]:
        if name == "noise" and isinstance(value, str):
            family, arguments = parse_noise(value)
            value = family if arguments is None else value.strip().lower()
        return super()._clean(name, value)

    @property
    def title(self) -> str:
        return f"Gradient learner with {self.noise} noise"

    @property
    def scale(self) -> Scale:
        return STRENGTH

    def source(self, seed: int) -> Source:
        return Source("lawgold.learners.gradient:tabulate", (self.noise,))


Held = Annotated[str, StringConstraints(pattern=f"^{arrays.PREFIX}")]


class MLP(Baseline):
    """A two-layer network that sorts images, which a trained teacher has ranked by easiness."""

    implementation: ClassVar[str] = "lawgold.learners.mlp.learner:Students"
    precision_means: ClassVar[str] = "proportion correct on the test images"
    defaults: ClassVar[dict[str, Any]] = {
        "trials": 5000,
        "schedule": {"window": 51, "gain": 1.0},
        "record": {"checkpoints": 10},  # one test on MNIST costs about as much as all the training
    }

    kind: Literal["mlp"] = "mlp"
    data: Literal["digits", "mnist"] | Held | InputPath = field(
        "digits",
        "`digits` (scikit-learn's, offline), `mnist` (downloaded once), a folder of IDX files, an "
        ".npz file, or in Python the arrays (images, labels).",
    )
    task: Literal["parity", "magnitude"] | None = field(
        None,
        "How the digits make two classes: odd against even, or 5 and above against the rest. By "
        "default parity, except that your own arrays keep their two classes.",
    )
    border: int | None = field(
        None, "Pixels cut from each edge. By default 4 from 28 × 28 images, else 0.", ge=0
    )
    hidden: int = field(50, "Hidden units.", ge=1, le=10_000)
    learning_rate: float = field(0.1, "The student's step on half the squared error.", ge=0, le=1e6)
    teacher_learning_rate: float = field(0.1, "The teacher's step.", gt=0, le=1e6)
    teacher_epochs: int = field(10, "The teacher's passes over the training set.", ge=1, le=10_000)
    imbalance: float = field(
        0.1, "The most by which a new student's accuracy may differ between classes.", gt=0, le=1
    )
    pretraining: int = field(500, "Random images learned before the first trial.", ge=0, le=10**8)
    no_repeat: int = field(50, "Trials for which an image is not shown again.", ge=0, le=100_000)

    @classmethod
    def _clean(cls, name: str, value: Any) -> tuple[str, Any]:
        if name == "data" and not isinstance(value, str | Path):
            value = arrays.hold(value)
        return super()._clean(name, value)

    @property
    def own_data(self) -> bool:
        if isinstance(self.data, Path):
            return self.data.suffix.lower() == ".npz"
        return self.data.startswith(arrays.PREFIX)

    @property
    def grouping(self) -> str | None:
        return self.task or (None if self.own_data else "parity")

    @property
    def data_title(self) -> str:
        if isinstance(self.data, Path):
            return f"the images in {self.data.name}"
        names = {"digits": "scikit-learn's 8 × 8 digits (not MNIST)", "mnist": "MNIST"}
        return names.get(self.data, "your own arrays")

    @property
    def title(self) -> str:
        task = f", {self.grouping}" if self.grouping else ""
        return f"Two-layer network on {self.data_title}{task}"

    @property
    def scale(self) -> Scale:
        return Scale("easiness", "linear", None, None, None)

    @property
    def size(self) -> int:
        return self.hidden * (64 if self.data == "digits" else 400)

    @property
    def why_no_oracle(self) -> str:
        return "its accuracy on an image is not known before it answers"

    def source(self, seed: int) -> Source:
        teacher = self.hidden, self.teacher_learning_rate, self.teacher_epochs, seed
        return Source(
            "lawgold.learners.mlp.teacher:prepare",
            (self.data, self.grouping, self.border, *teacher),
        )
