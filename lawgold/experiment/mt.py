"""The parameters of the MT learner. The defaults are those in the code of Wilson et al. (2019)."""

from typing import Annotated, ClassVar, Literal

from lawgold.experiment.base import field, within
from lawgold.experiment.parts import Learner

Angles = Annotated[tuple[float, float], within(-360, 360)]
Rates = Annotated[tuple[float, float], within(0, 10_000)]
Shares = Annotated[tuple[float, float], within(0, 1)]
Factors = Annotated[tuple[float, float], within(0, 1000)]


class PopulationLearner(Learner):
    """What the rate and spiking models share: tuned neurons, and a readout that learns."""

    adjustable: ClassVar[tuple[str, ...]] = ("learning_rate", "decision_noise")

    neurons: int = field(7200, "Neurons in the population.", ge=1, le=10_000_000)
    preferred_direction: Angles = field((-180.0, 180.0), "Range of preferred directions, degrees.")
    tuning_width: float = field(30.0, "SD of the tuning curve, degrees.", ge=0.01, le=10_000)
    baseline: Rates = field((0.0, 20.0), "Range of k0, the rate at zero coherence, spikes/s.")
    preferred_gain: Rates = field((0.0, 50.0), "Range of kp, the gain for preferred motion.")
    null_suppression: Shares = field((0.0, 1.0), "Range of −kn / k0, the loss for null motion.")
    fano_factor: Factors = field((1.0, 5.0), "Range of φ, a count's variance over its mean.")
    decision_noise: float = field(8.0, "SD of the noise added to the readout.", ge=0, le=1e9)
    learning_rate: float = field(7e-7, "α. Zero gives an observer that does not learn.", ge=0)
    weight_norm: float = field(0.02, "The sum of the squared weights.", ge=1e-12, le=1e12)
    initial_expectation: float = field(0.5, "Expected reward during its warm-up.", ge=0, le=1)
    expectation_warmup: int = field(50, "Trials before reward is predicted.", ge=0, le=10**9)
    expectation_window: int = field(300, "Trials from which it is predicted.", ge=1, le=100_000)

    @property
    def size(self) -> int:
        return self.neurons


class MT(PopulationLearner):
    """Direction-tuned MT neurons, whose linear readout learns by reinforcement."""

    implementation: ClassVar[str] = "lawgold.learners.mt.learner:MTLearners"

    kind: Literal["mt"] = "mt"

    @property
    def title(self) -> str:
        return f"{self.neurons:,} MT neurons"

    @property
    def why_no_oracle(self) -> str | None:
        return None if self.neurons >= 1000 else "its accuracy is known only from 1,000 neurons up"
