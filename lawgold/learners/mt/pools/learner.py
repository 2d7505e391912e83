"""The population and the pools, joined for the trial loop."""

import math
from collections.abc import Sequence

import numpy as np

from lawgold._numerics.compiled import inline, rows, struct
from lawgold._numerics.noise import Noise, Purpose, Seeds, normal
from lawgold._numerics.products import project
from lawgold._support.variables import column
from lawgold.learners.batch import Setup
from lawgold.learners.frozen import Viewing
from lawgold.learners.mt.accuracy import secant_level
from lawgold.learners.mt.batch import NeuronsBatch
from lawgold.learners.mt.parameters import MOST_GAUSSIAN_POOLS, MT
from lawgold.learners.mt.pools.accuracy import PoolAccuracy
from lawgold.learners.mt.pools.confusion import Samples, fill_gaussian
from lawgold.learners.mt.pools.readout import Pools
from lawgold.learners.mt.population import gains_for
from lawgold.learners.mt.readout import aligned, centre
from lawgold.learners.mt.responses import Neurons
from lawgold.learners.parameters import Scene
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import UNKNOWN, Offer, Outcome, Response, Trial


@struct
class PoolsKernel(LearnerKernel):
    neurons: Neurons
    pools: Pools
    subtract_baseline: bool
    corrects: np.ndarray  # whether each condition's feedback names an answer
    # Scratch space for the current trial.
    decision_noise: np.ndarray
    responses: np.ndarray
    # For the oracle.
    priors: np.ndarray  # (condition, answer)
    samples: Samples
    moments: np.ndarray
    confusion: np.ndarray

    def draw(self, noise: Noise) -> None:
        self.neurons.draw_noise(noise.responses)
        for k in range(self.pools.count):
            self.decision_noise[k] = normal(noise.decisions)

    def respond(self, i: int, trial: Trial) -> Response:
        self.neurons.fill_responses(trial, self.responses)
        project(self.pools.weights[i], self.responses, self.pools.sums)
        return self.pools.decide(i, self.decision_noise)

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        pools = self.pools
        if self.subtract_baseline:
            self.neurons.subtract_rest(self.responses, trial.duration)
        if pools.subtractive:
            centre(self.responses[: pools.neurons])
        if self.subtract_baseline or pools.subtractive:
            project(pools.weights[i], self.responses, pools.sums)
        corrected = self.corrects[trial.condition] and outcome.told != UNKNOWN
        pools.learn(i, self.responses, response.choice, outcome, corrected)

    def note(self, i: int, row: np.ndarray) -> None:
        row[0] = self.pools.expected_reward[i]

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        return secant_level(_excess, (self, i, offer), margin, 1 / self.pools.count, guess)


@inline
def _excess(subject: tuple[PoolsKernel, int, Offer], level: float, target: float) -> float:
    learner, i, offer = subject
    neurons, moments, confusion = learner.neurons, learner.moments, learner.confusion
    for answer in range(len(confusion)):
        neurons.fill_moments(Trial(offer.condition, answer, level, offer.duration), moments[answer])
    fill_gaussian(learner.samples, neurons, learner.pools, i, moments, confusion)
    excess = -target
    for answer in range(len(confusion)):
        excess += learner.priors[offer.condition, answer] * confusion[answer, answer]
    return excess


class PoolsBatch(NeuronsBatch[MT]):
    weight_dims = ("pool", "neuron")

    def __init__(self, specs: Sequence[MT], setup: Setup) -> None:
        super().__init__(specs, setup)
        self.pools = Pools.empty(specs, self.choices)
        rng = setup.seeds.generator(Purpose.WEIGHTS)
        start = rng.standard_normal((self.choices, self.spec.neurons))
        start -= start.mean(0)
        if self.spec.initial_alignment:
            gains = gains_for(self.cells, setup.outline.tasks[0], self.spec.tuning_width)
            start = aligned(start, gains - gains.mean(0), self.spec.initial_alignment)
        self.overwrite(start * math.sqrt(self.pools.weight_norm / np.sum(start**2)))

    def begin(self, specs: Sequence[MT], scene: Scene) -> PoolsKernel:
        self.meet(scene)
        pools = self.pools
        pools.learning_rate[:] = column(specs, "learning_rate")
        pools.decision_noise[:] = column(specs, "decision_noise")
        pools.fine[:] = self.too_fine(pools.learning_rate)
        neurons = Neurons.of(self.spec, self.active, self.gains)
        self.accuracy = PoolAccuracy(neurons, pools)
        self.kernel = kernel = PoolsKernel(
            neurons=neurons,
            pools=pools,
            subtract_baseline=self.spec.subtract_baseline,
            corrects=np.array([feedback.kind == "answer" for feedback in scene.feedbacks]),
            decision_noise=np.zeros(self.choices),
            responses=rows(self.spec.neurons),
            priors=np.array([task.priors(self.choices) for task in self.tasks]),
            samples=self.accuracy.samples(self.seeds),
            moments=rows(min(self.choices, MOST_GAUSSIAN_POOLS), 3, self.spec.neurons),
            confusion=np.zeros((self.choices, self.choices)),
        )
        return kernel

    def weights(self) -> np.ndarray:
        return self.pools.true_weights()

    def overwrite(self, weights: np.ndarray) -> None:
        self.pools.set_weights(weights)

    def state(self) -> dict[str, np.ndarray]:
        own = "weights", "scale", "squares", "common", "residual"
        state = {name: getattr(self.pools, name) for name in own}
        names = "leads", "rewards", "slope", "seen"
        return state | {name: getattr(self.pools.expectation, name) for name in names}

    def is_known(self, viewing: Viewing, levels: np.ndarray) -> bool:
        return self.accuracy.is_known(viewing, levels)

    def curve(self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
        return self.accuracy.confusion(viewing, levels, trials, seeds)
