"""A user's own learner, as a batch of plain Python objects."""

import math
from collections.abc import Sequence
from copy import copy, deepcopy
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from lawgold._numerics.noise import Noise, Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.variables import Variables
from lawgold.experiment import Task
from lawgold.learners.base import Learners

if TYPE_CHECKING:
    from lawgold.learners.frozen import FrozenTest


class OwnLearners(Learners):
    """It is its own kernel. Each learner has a generator, and all of them start alike."""

    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: None) -> None:
        super().__init__(specs, seeds, data)
        self.kernel = self
        self.learners = [spec.fresh() for spec in specs]
        self.generators = [seeds.generator(Purpose.RESPONSES) for _ in specs]
        for start in self._methods("start"):
            start(seeds.generator(Purpose.WEIGHTS))

    def _methods(self, name: str) -> list[Any]:
        """An optional method of each learner; empty if they lack it."""
        methods = (getattr(learner, name, None) for learner in self.learners)
        return [method for method in methods if callable(method)]

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        for begin in self._methods("begin"):
            begin(task)

    def measure(self, test: "FrozenTest") -> Variables:
        """Test copies, because even answering may change a learner, as adaptation does."""
        twin = copy(self)
        twin.kernel, twin.learners = twin, deepcopy(self.learners)
        twin.generators = [test.seeds.generator(Purpose.TEST_RESPONSES) for _ in self.learners]
        return test.psychometric(twin)

    def weights(self) -> np.ndarray | None:
        vectors = [np.ravel(weights()) for weights in self._methods("weights")]
        return np.array(vectors, float) if vectors else None

    def accuracy(self, levels: np.ndarray) -> np.ndarray | None:
        curves = [[accuracy(x) for x in levels.tolist()] for accuracy in self._methods("accuracy")]
        known = np.array(curves, float)
        if not ((known >= 0) & (known <= 1)).all():
            raise self._fault("accuracy() should return a proportion between 0 and 1")
        return known if curves else None

    def draw(self, noise: Noise) -> None:
        pass

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        decision = self.learners[i].respond(float(level), int(side), self.generators[i])
        if not isinstance(decision, Real | np.bool_) or not math.isfinite(decision):
            raise self._fault(
                f"respond() returned {decision!r}, but it should return a finite number, "
                "positive for side +1"
            )
        return float(decision), side

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        self.learners[i].learn(bool(correct))
        return math.nan

    def level_for(self, i: int, margin: float, guess: float) -> float:
        """Bisection, along the levels that the learner's scale allows."""
        low, high = self.scale.min_level or 0.0, self.scale.max_level or 0.0
        if self.learners[i].accuracy(high) <= margin:
            return high
        for _ in range(40):
            level = (low + high) / 2
            low, high = (level, high) if self.learners[i].accuracy(level) < margin else (low, level)
        return low

    def _fault(self, text: str) -> InputError:
        return InputError(f"{type(self.learners[0]).__name__}.{text}.")
