"""Learners whose accuracy at a level is known exactly, so that they need no test trials."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from lawgold._numerics.noise import Seeds
from lawgold._support.status import Status, threshold_accuracy
from lawgold._support.variables import Variable, Variables
from lawgold.learners.batch import LearnerBatch, Spec
from lawgold.parameters.evaluation import Evaluation

OUT_OF_RANGE = np.int8(Status.THRESHOLD_OUT_OF_RANGE)  # NumPy is slow to convert an enum


class ExactBatch(LearnerBatch[Spec]):
    """Its accuracy depends on precision × level alone, and `margin` is that product."""

    @abstractmethod
    def precision(self) -> np.ndarray: ...

    @cached_property
    def _threshold_margin(self) -> np.ndarray:
        return self.margin(np.array(threshold_accuracy(self.choices)))

    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        precision = self.precision()
        at_chance, positive = ~(precision > 0), precision.copy()
        positive[at_chance] = np.nan
        return {
            "precision": Variable((), precision),
            "threshold": Variable((), self._threshold_margin / positive),
            "status": Variable((), at_chance * OUT_OF_RANGE),
        }
