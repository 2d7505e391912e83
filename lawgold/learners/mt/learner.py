"""The rate model: the population and the readout, joined for the trial loop."""

from collections.abc import Sequence

import numpy as np

from lawgold._numerics.compiled import kernel, rows, struct
from lawgold._numerics.noise import Noise, Seeds, normal
from lawgold.learners.frozen import Viewing
from lawgold.learners.mt.accuracy import Accuracy, level_with_accuracy
from lawgold.learners.mt.batch import PopulationBatch
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.readout import Readout
from lawgold.learners.mt.responses import Neurons
from lawgold.learners.parameters import Scene
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial, response_to


@struct
class MTKernel(LearnerKernel):
    neurons: Neurons
    readout: Readout
    subtract_baseline: bool
    training: bool  # frozen trials have no bias control
    priors: np.ndarray  # (condition, answer)
    # Scratch space for the current trial.
    decision_noise: np.ndarray
    responses: np.ndarray  # (learner, neuron)
    moments: np.ndarray

    def draw(self, noise: Noise) -> None:
        self.neurons.draw_noise(noise.responses)
        self.decision_noise[0] = normal(noise.decisions)

    def respond(self, i: int, trial: Trial) -> Response:
        pooled = self.neurons.fire(trial, self.readout, i, self.responses[i])
        decision = self.readout.decide(i, pooled, self.decision_noise[0])
        return response_to(decision - self.readout.bias(i) if self.training else decision)

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        if self.subtract_baseline:
            self.neurons.subtract_rest(self.responses[i], trial.duration)
        self.readout.credit(i, self.responses[i], self.readout.tell(i, trial, response, outcome))

    def note(self, i: int, row: np.ndarray) -> None:
        row[0] = self.readout.rules[i]["expected_reward"]

    def catch_up(self, i: int) -> None:
        """Make a waiting update now, by the same pass as ever, so that it rounds the same."""
        if self.readout.step[i]:
            self.neurons.fire(Trial(0, 1, 0.0, 0.0), self.readout, i, self.responses[i])

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        self.catch_up(i)
        viewing, priors = Viewing(offer.condition, offer.duration), self.priors[offer.condition]
        return level_with_accuracy(
            self.neurons, self.readout, i, margin, guess, viewing, priors, self.moments
        )


@kernel
def _catch_up(learner: MTKernel) -> None:
    for i in range(learner.responses.shape[0]):
        learner.catch_up(i)


class MTBatch(PopulationBatch[MT]):
    kernel: MTKernel

    def begin(self, specs: Sequence[MT], scene: Scene) -> MTKernel:
        self.tune(specs, scene)
        neurons = Neurons.of(self.spec, self.active, self.gains)
        self.accuracy = Accuracy(self.spec, neurons, self.readout)
        self.kernel = MTKernel(
            neurons=neurons,
            readout=self.readout,
            subtract_baseline=self.spec.subtract_baseline,
            training=False,
            priors=np.array([task.priors(self.choices) for task in self.tasks]),
            decision_noise=np.zeros(1),
            responses=rows(self.size, self.spec.neurons),
            moments=rows(3, self.spec.neurons),
        )
        return self.kernel._replace(training=True)  # type: ignore[attr-defined]

    def settled(self) -> Readout:
        if np.count_nonzero(self.readout.step):
            _catch_up(self.kernel)
        return self.readout

    def is_known(self, viewing: Viewing, levels: np.ndarray) -> bool:
        return self.accuracy.is_known(viewing, levels)

    def curve(self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
        self.settled()
        return self.accuracy.curve(viewing, levels, trials, seeds)
