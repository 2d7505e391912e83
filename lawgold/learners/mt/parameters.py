"""The parameters of the MT learner. The defaults are those in the code of Wilson et al. (2019)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import model_validator

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile, Inputs
from lawgold.learners.mt.rules.parameters import (
    HEBBIAN_BIAS_CONTROL,
    NEED_NOISE,
    ReadsExpectation,
    Rule,
    as_rule,
)
from lawgold.learners.parameters import Outline, PsychometricLearner
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.fields import Affects, Unless, When, field, within
from lawgold.parameters.function import OwnFunction
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold._support.variables import Labels
    from lawgold.learners.batch import LearnerBatch, Setup

Angles = Annotated[tuple[float, float], within(-360, 360)]
Rates = Annotated[tuple[float, float], within(0, 10_000)]
Shares = Annotated[tuple[float, float], within(0, 1)]
Factors = Annotated[tuple[float, float], within(0, 1000)]

DRAWN = When("learner.cells", None)
LEARNS = Unless("learner.learning_rate", 0)
READS = ReadsExpectation("learner.rule", "law-gold")
EXPECTS = READS, Unless("learner.expectation", "none")
SEQUENTIAL = READS, When("learner.expectation", "sequential")
CORRELATED = Unless("learner.correlation", 0)
FEWEST_FOR_ORACLE = 100  # neurons
MOST_GAUSSIAN_POOLS = 16  # beyond them, the frozen test simulates the responses


class PopulationLearner(PsychometricLearner):
    """What the rate and spiking models share: tuned neurons, and a readout that learns."""

    variables: ClassVar[dict[str, str]] = PsychometricLearner.variables | {
        "expected_reward": "the reward that the learner expected",
        "preferred_direction": "preferred direction, degrees",
        "baseline": "k0, the rate at zero coherence, spikes/s",
        "preferred_gain": "kp, the gain for preferred motion, spikes/s",
        "null_gain": "kn, the gain for null motion, spikes/s",
        "fano_factor": "variance of a count over its mean",
        "reached": "1 if the intervention reached the neuron, else 0",
    }
    trial_variables: ClassVar[dict[str, str]] = {"expected_reward": "float64"}

    neurons: int = field(7200, "Neurons in the population.", theory=True, ge=1, le=10_000_000)
    copies: int = field(
        1,
        "Evenly spaced preferred directions to which each cell is copied. With 1, each neuron has "
        "its own parameters and a random direction.",
        theory=True,
        ge=1,
        le=360,
    )
    cells: InputFile | None = field(
        None,
        "A table of cells (k0, kp, kn, Fano factor), used in place of the four ranges.",
        theory=True,
    )
    preferred_direction: Angles = field(
        (-180.0, 180.0), "Range of preferred directions, degrees.", theory=True
    )
    tuning_width: float = field(
        30.0, "SD of the tuning curve, degrees.", theory=True, ge=0.01, le=10_000
    )
    baseline: Rates = field(
        (0.0, 20.0), "Range of k0, the rate at zero coherence, spikes/s.", DRAWN, theory=True
    )
    preferred_gain: Rates = field(
        (0.0, 50.0), "Range of kp, the gain for preferred motion.", DRAWN, theory=True
    )
    null_suppression: Shares = field(
        (0.0, 1.0), "Range of −kn / k0, the loss for null motion.", DRAWN, theory=True
    )
    fano_factor: Factors = field(
        (1.0, 5.0), "Range of φ, a count's variance over its mean.", DRAWN, theory=True
    )
    decision_noise: float = field(
        8.0,
        "SD of the noise added to the readout.",
        affects=Affects.LEARNER,
        theory=True,
        ge=0,
        le=1e9,
    )
    learning_rate: float = field(
        7e-7,
        "α. Zero gives an observer that does not learn.",
        affects=Affects.LEARNER,
        theory=True,
        ge=0,
    )
    rule: Rule = field(
        "law-gold",
        "The [learning rule](rules.md). In Python, also your own function.",
        affects=Affects.LEARNER,
        theory=True,
    )
    bias_control: float | None = field(
        None,
        "How far training decisions lean against the recent mean choice, in units of "
        f"`decision_noise`. {HEBBIAN_BIAS_CONTROL:g} under the rule `hebbian`, and otherwise 0.",
        Unless("learner.decision_noise", 0),
        affects=Affects.LEARNER,
        theory=True,
        ge=0,
        le=1000,
    )
    initial_alignment: float = field(
        0.0,
        "The cosine between the first weights and the first task's difference of gains. "
        "With 0 the weights are wholly random.",
        theory=True,
        ge=-1,
        le=1,
    )
    weight_norm: float = field(
        0.02, "The sum of the squared weights.", theory=True, ge=1e-12, le=1e12
    )
    normalisation: Literal["divisive", "subtractive"] = field(
        "divisive", "Rescale the weights to `weight_norm`, or remove each update's mean.", LEARNS
    )
    expectation: Literal["window", "sequential", "none"] = field(
        "window",
        "How reward is predicted: a fit to recent trials, a running estimate, or not at all, "
        "with rewards of ±1.",
        READS,
        theory=True,
    )
    initial_expectation: float = field(
        0.5,
        "Expected reward during its warm-up.",
        *EXPECTS,
        Unless("learner.expectation_warmup", 0),
        ge=0,
        le=1,
    )
    expectation_warmup: int = field(
        50, "Trials before reward is predicted.", *EXPECTS, theory=True, ge=0, le=10**9
    )
    expectation_window: int = field(
        300,
        "Trials in the `window` fit.",
        READS,
        When("learner.expectation", "window"),
        theory=True,
        ge=1,
        le=100_000,
    )
    expectation_rate: float = field(
        0.1, "Step of the `sequential` estimate.", *SEQUENTIAL, theory=True, ge=0, le=1e6
    )
    initial_slope: float = field(
        1.0, "Start of the `sequential` estimate.", *SEQUENTIAL, theory=True, ge=-1e6, le=1e6
    )
    correlation: float = field(
        0.0, "ρ, the noise correlation of the most similar neurons.", theory=True, ge=0, le=1
    )
    correlation_ranks: int = field(
        20, "Difference of rank at which it reaches 0.", CORRELATED, theory=True, ge=1, le=1000
    )
    correlation_angle: float = field(
        30.0,
        "Difference of direction at which it falls to 1/e, degrees.",
        CORRELATED,
        theory=True,
        ge=0.01,
        le=10_000,
    )
    multiplicative_noise: float = field(
        0.0,
        "k, where the decision noise has SD decision_noise + √(k·|w·x|).",
        affects=Affects.LEARNER,
        theory=True,
        ge=0,
        le=1e9,
    )
    subtract_baseline: bool = field(False, "Learn from x − k0·T in place of x.", LEARNS)
    pooling_exponent: float = field(
        1.0, "q, where the readout receives x^q.", theory=True, ge=0.1, le=4
    )

    @model_validator(mode="after")
    def _on_a_grid(self) -> Self:
        if self.neurons % self.copies:
            nearest = max(round(self.neurons / self.copies), 1) * self.copies
            raise ValueError(
                f"learner.neurons is {self.neurons}, but it must be a multiple of learner.copies, "
                f"{self.copies}. Did you mean {nearest}?"
            )
        low, high = self.preferred_direction
        if self.correlation and (self.copies == 1 or not 1 <= high - low <= 360):
            raise ValueError(
                "learner.correlation needs neurons on a grid of distinct directions by rank. "
                "Set learner.copies=36, or start from the preset lawgold2009."
            )
        return self

    @model_validator(mode="before")
    @classmethod
    def _known_rule(cls, values: dict[str, object]) -> dict[str, object]:
        return values | {"rule": as_rule(values["rule"])} if "rule" in values else values

    @model_validator(mode="after")
    def _has_noise(self) -> Self:
        if self.rule in NEED_NOISE and not self.decision_noise:
            raise ValueError(
                f"learner.decision_noise is 0, but the rule {self.rule} divides by it."
            )
        return self

    @property
    def bias_strength(self) -> float:
        """`bias_control`, or what the rule comes with."""
        if self.bias_control is not None:
            return self.bias_control
        return HEBBIAN_BIAS_CONTROL if self.rule == "hebbian" else 0.0

    @property
    def trains_compiled(self) -> bool:
        if isinstance(self.rule, str) or not self.compiled:
            return self.compiled
        from lawgold.learners.mt.rules.loading import load

        return not load(self.rule).note

    @property
    def with_rule(self) -> str:
        """What its title adds for any rule but the usual one."""
        return "" if self.rule == "law-gold" else f" with the rule {self.rule}"

    @property
    def size(self) -> int:
        return self.neurons

    def check_intervention(self, intervention: Intervention) -> None:
        pass

    def prepare(self, inputs: Inputs, seed: int) -> None:
        from lawgold.learners.mt.population import library_of

        library_of(self, inputs)

    def prepare_phase(self, inputs: Inputs, feedbacks: Sequence[Feedback]) -> None:
        if isinstance(self.rule, OwnFunction) and self.rule.function:
            from lawgold.learners.mt.rules.loading import try_out

            shares = [feedback.share for feedback in feedbacks]
            met = {True: max(shares) > 0, False: min(shares) < 1}
            given = tuple(filter(met.get, met))
            inputs.get(try_out, self.rule, given, self.decision_noise, self.neurons, self.compiled)


class MT(PopulationLearner):
    """Direction-tuned MT neurons, whose linear readout learns by reinforcement."""

    kind: Literal["mt"] = "mt"

    @property
    def title(self) -> str:
        return f"{self.neurons:,} MT neurons{self.with_rule}"

    def why_no_oracle(self, choices: int) -> str | None:
        if self.neurons < FEWEST_FOR_ORACLE:
            return f"its accuracy is known only from {FEWEST_FOR_ORACLE} neurons up"
        if choices > MOST_GAUSSIAN_POOLS:
            return f"its accuracy is known only up to {MOST_GAUSSIAN_POOLS} task.directions"
        return None

    def choices_in(self, task: Task) -> int:
        return len(task.directions)

    def pools_for(self, choices: int) -> int:
        return choices if choices > 2 else 1

    def check_design(self, task: Task, feedback: Feedback) -> None:
        for_two_choices = {
            "learner.rule other than law-gold": self.rule != "law-gold",
            "learner.bias_control": self.bias_control,
            "learner.multiplicative_noise": self.multiplicative_noise,
            "learner.expectation=none": self.expectation == "none",
            "learner.initial_expectation": self.initial_expectation != 0.5,
        }
        for name, used in for_two_choices.items():
            if used and len(task.directions) > 2:
                raise InputError(
                    f"{name} is defined for two choices only, but task.directions has "
                    f"{len(task.directions)}."
                )

    def labels(self, outline: Outline) -> "Labels":
        pools = {"pool": ("pool", range(outline.choices))} if outline.choices > 2 else {}
        return super().labels(outline) | pools

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        if setup.outline.choices > 2:
            from lawgold.learners.mt.pools.learner import PoolsBatch

            return PoolsBatch(specs, setup)
        from lawgold.learners.mt.learner import MTBatch

        return MTBatch(specs, setup)
