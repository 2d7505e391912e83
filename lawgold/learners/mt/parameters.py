"""The parameters of the MT learner. The defaults are those in the code of Wilson et al. (2019)."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import model_validator

from lawgold.parameters.base import InputPath, field, within
from lawgold.parameters.kinds import Learner, Source

Angles = Annotated[tuple[float, float], within(-360, 360)]
Rates = Annotated[tuple[float, float], within(0, 10_000)]
Shares = Annotated[tuple[float, float], within(0, 1)]
Factors = Annotated[tuple[float, float], within(0, 1000)]


class PopulationLearner(Learner):
    """What the rate and spiking models share: tuned neurons, and a readout that learns."""

    adjustable: ClassVar[tuple[str, ...]] = ("learning_rate", "decision_noise")

    neurons: int = field(7200, "Neurons in the population.", ge=1, le=10_000_000)
    copies: int = field(
        1,
        "Evenly spaced preferred directions to which each cell is copied. With 1, each neuron has "
        "its own parameters and a random direction.",
        ge=1,
        le=360,
    )
    cells: InputPath | None = field(
        None, "A table of cells (k0, kp, kn, Fano factor), used in place of the four ranges."
    )
    preferred_direction: Angles = field((-180.0, 180.0), "Range of preferred directions, degrees.")
    tuning_width: float = field(30.0, "SD of the tuning curve, degrees.", ge=0.01, le=10_000)
    baseline: Rates = field((0.0, 20.0), "Range of k0, the rate at zero coherence, spikes/s.")
    preferred_gain: Rates = field((0.0, 50.0), "Range of kp, the gain for preferred motion.")
    null_suppression: Shares = field((0.0, 1.0), "Range of −kn / k0, the loss for null motion.")
    fano_factor: Factors = field((1.0, 5.0), "Range of φ, a count's variance over its mean.")
    decision_noise: float = field(8.0, "SD of the noise added to the readout.", ge=0, le=1e9)
    learning_rate: float = field(7e-7, "α. Zero gives an observer that does not learn.", ge=0)
    weight_norm: float = field(0.02, "The sum of the squared weights.", ge=1e-12, le=1e12)
    normalisation: Literal["divisive", "subtractive"] = field(
        "divisive", "Rescale the weights to `weight_norm`, or remove each update's mean."
    )
    expectation: Literal["window", "sequential", "none"] = field(
        "window",
        "How reward is predicted: a fit to recent trials, a running estimate, or not at all, "
        "with rewards of ±1.",
    )
    initial_expectation: float = field(0.5, "Expected reward during its warm-up.", ge=0, le=1)
    expectation_warmup: int = field(50, "Trials before reward is predicted.", ge=0, le=10**9)
    expectation_window: int = field(300, "Trials in the `window` fit.", ge=1, le=100_000)
    expectation_rate: float = field(0.1, "Step of the `sequential` estimate.", ge=0, le=1e6)
    initial_slope: float = field(1.0, "Start of the `sequential` estimate.", ge=-1e6, le=1e6)

    @model_validator(mode="after")
    def _whole_copies(self) -> Self:
        if self.neurons % self.copies:
            nearest = max(round(self.neurons / self.copies), 1) * self.copies
            raise ValueError(
                f"learner.neurons is {self.neurons}, but it must be a multiple of learner.copies, "
                f"{self.copies}. Did you mean {nearest}?"
            )
        return self

    def source(self, seed: int) -> Source | None:
        reader = "lawgold.learners.mt.population:read_cells"
        return Source(reader, (self.cells,)) if self.cells else None

    @property
    def size(self) -> int:
        return self.neurons


class MT(PopulationLearner):
    """Direction-tuned MT neurons, whose linear readout learns by reinforcement."""

    implementation: ClassVar[str] = "lawgold.learners.mt.learner:MTLearners"
    adjustable: ClassVar[tuple[str, ...]] = (*PopulationLearner.adjustable, "multiplicative_noise")

    kind: Literal["mt"] = "mt"
    correlation: float = field(0.0, "ρ, the noise correlation of the most similar neurons.", le=1)
    correlation_ranks: int = field(20, "Difference of rank at which it reaches 0.", ge=1, le=1000)
    correlation_angle: float = field(
        30.0, "Difference of direction at which it falls to 1/e, degrees.", ge=0.01, le=10_000
    )
    multiplicative_noise: float = field(
        0.0, "k, where the decision noise has SD decision_noise + √(k·|w·x|).", ge=0, le=1e9
    )
    subtract_baseline: bool = field(False, "Learn from x − k0·T in place of x.")
    pooling_exponent: float = field(1.0, "q, where the readout receives x^q.", ge=0.1, le=4)

    @model_validator(mode="after")
    def _valid_covariance(self) -> Self:
        if self.correlation < 0:
            raise ValueError(
                f"learner.correlation is {self.correlation:g}, but only values from 0 to 1 give a "
                "valid covariance."
            )
        low, high = self.preferred_direction
        if self.correlation and (self.copies == 1 or not 1 <= high - low <= 360):
            raise ValueError(
                "learner.correlation needs neurons on a grid of distinct directions by rank. Set "
                "learner.copies=36, or start from the preset lawgold2009."
            )
        return self

    @property
    def title(self) -> str:
        return f"{self.neurons:,} MT neurons"

    @property
    def why_no_oracle(self) -> str | None:
        return None if self.neurons >= 100 else "its accuracy is known only from 100 neurons up"
