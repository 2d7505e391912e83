"""A user's own learner, as a batch of plain Python objects."""

import inspect
import math
from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from functools import cached_property
from numbers import Real

import numpy as np

from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.roots import boundary
from lawgold._support.variables import Variables
from lawgold.learners.batch import Setup
from lawgold.learners.frozen import PsychometricBatch, Viewing
from lawgold.learners.own.parameters import OwnLearner
from lawgold.learners.parameters import Scene
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.own import optional_method
from lawgold.parameters.task import Task
from lawgold.trial.own import tell
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial, response_to


class OwnBatch(PsychometricBatch[OwnLearner], LearnerKernel):
    """It is its own kernel. Each learner has a generator, and all of them start alike."""

    begun: Task | None

    def __init__(self, specs: Sequence[OwnLearner], setup: Setup) -> None:
        super().__init__(specs, setup)
        self._hold([spec.fresh() for spec in specs])
        self.generators = [setup.seeds.generator(Purpose.RESPONSES) for _ in specs]
        self.respond_wants, self.learn_wants = self.spec.wants("respond"), self.spec.wants("learn")
        for start in self._methods("start"):
            start(setup.seeds.generator(Purpose.WEIGHTS))

    def _hold(self, learners: list[object]) -> None:
        self.kernel, self.learners = self, learners
        self.responds, self.learns = self._methods("respond"), self._methods("learn")
        self.accuracies = self._methods("accuracy")

    def _methods(self, name: str) -> list[Callable[..., float]]:
        """A method of each learner; empty if they lack it."""
        return list(filter(None, (optional_method(learner, name) for learner in self.learners)))

    def begin(self, specs: Sequence[OwnLearner], scene: Scene) -> LearnerKernel:
        self.tasks, self.begun = scene.tasks, None
        self._turn_to(self.tasks[0])
        return self

    def _turn_to(self, task: Task) -> None:
        """Tell the learners of a task, whenever it changes."""
        if task is not self.begun and task != self.begun:
            for begin in self._methods("begin"):
                begin(task)
        self.begun = task

    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        return PsychometricBatch.test(self._twin(seeds), evaluation, seeds, condition)

    def _twin(self, seeds: Seeds) -> "OwnBatch":
        """Copies to test, because even answering may change a learner, as adaptation does."""
        twin = copy(self)
        twin._hold(deepcopy(self.learners))
        twin.generators = [seeds.generator(Purpose.TEST_RESPONSES) for _ in self.learners]
        return twin

    def is_known(self, viewing: Viewing, levels: np.ndarray) -> bool:
        return bool(self.accuracies)

    def curve(self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
        if not self.is_known(viewing, levels):
            return PsychometricBatch.curve(self._twin(seeds), viewing, levels, trials, seeds)
        self._view(*viewing)
        return np.array([[self._accuracy(i, x) for x in levels.tolist()] for i in range(self.size)])

    def _view(self, condition: int, duration: float) -> None:
        """Prepare for `accuracy`, which knows the viewing time only from its task."""
        self._turn_to(self.tasks[condition].model_copy(update={"duration": duration}))

    def _accuracy(self, i: int, level: float) -> list[float]:
        """On each side, if the learner tells them apart."""
        accuracy = self.accuracies[i]
        if self._sided:
            known = [accuracy(level, side=side) for side in (-1, 1)]
        else:
            known = [accuracy(level)]
        if not all(0 <= value <= 1 for value in known):
            raise self._fault("accuracy() should return a proportion between 0 and 1")
        return known

    @cached_property
    def _sided(self) -> bool:
        return "side" in inspect.signature(self.accuracies[0]).parameters

    def weights(self) -> np.ndarray | None:
        vectors = [np.ravel(weights()) for weights in self._methods("weights")]
        return np.array(vectors, float) if vectors else None

    def respond(self, i: int, trial: Trial) -> Response:
        task = self.tasks[trial.condition]
        self._turn_to(task)
        respond, rng = self.responds[i], self.generators[i]
        if self.respond_wants:
            offered = {"trial": trial, "rng": rng}
            decision = respond(**{name: offered[name] for name in self.respond_wants})
        elif trial.duration != task.duration:
            raise self.spec.ignores_duration()
        else:
            decision = respond(float(trial.level), trial.side, rng)
        if not isinstance(decision, Real | np.bool_) or not math.isfinite(decision):
            raise self._fault(
                f"respond() returned {decision!r}, but it should return a finite number, "
                "positive for side +1"
            )
        return response_to(float(decision))

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        if outcome.feedback or self.learn_wants:
            rewarded = bool(outcome.told == response.choice)
            tell(self.learns[i], self.learn_wants, trial, response, outcome, rewarded)

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        self._view(offer.condition, offer.duration)
        minus, plus = self.tasks[offer.condition].priors(2)

        def too_hard(level: float) -> bool:
            known = self._accuracy(i, level)
            return minus * known[0] + plus * known[-1] < margin

        lowest, highest = self.spec.levels[2:4]
        return highest if too_hard(highest) else boundary(too_hard, lowest, highest)

    def _fault(self, text: str) -> InputError:
        return InputError(f"{self.spec.name}.{text}.")
