"""A user's own learner, as a batch of plain Python objects."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lawgold.experiment import Task
from lawgold.learners.base import Learners
from lawgold.noise import Noise, Purpose, Seeds, uniform


class OwnLearners(Learners):
    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: None) -> None:
        super().__init__(specs, seeds, data)
        self.learners = [spec.fresh() for spec in specs]
        for learner in self.learners:
            if hasattr(learner, "start"):
                learner.start(seeds.generator(Purpose.WEIGHTS))

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        self.kernel = self

    def draw(self, noise: Noise) -> None:
        self.seed = int(uniform(noise.decisions) * 2**52)

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        return float(self.learners[i].respond(level, side, np.random.default_rng(self.seed))), side

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        self.learners[i].learn(correct)
        return math.nan

    def level_for(self, i: int, margin: float, guess: float) -> float:
        low, high = self.scale.min_level or 0.0, self.scale.max_level or 0.0
        if self.learners[i].accuracy(high) <= margin:
            return high
        for _ in range(40):
            level = (low + high) / 2
            low, high = (level, high) if self.learners[i].accuracy(level) < margin else (low, level)
        return low

    def accuracy(self, levels: np.ndarray) -> np.ndarray | None:
        if not hasattr(self.learners[0], "accuracy"):
            return None
        return np.array([[learner.accuracy(x) for x in levels] for learner in self.learners])
