"""Learners whose accuracy at a level is known exactly, so that they need no test trials."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.learners.base import Learners
from lawgold.observers.psychometrics.options import THRESHOLD_ACCURACY

OK, OUT_OF_RANGE = np.int8(Status.OK), np.int8(Status.THRESHOLD_OUT_OF_RANGE)


class ExactLearners(Learners):
    """Each is correct with probability F(precision × level / `noise_scale`)."""

    noise_scale = 1.0

    def __init__(self, specs: Sequence[Any], seeds: Any, data: Any) -> None:
        super().__init__(specs, seeds, data)
        self.spec = specs[0]

    @abstractmethod
    def precision(self) -> np.ndarray: ...

    @abstractmethod
    def signal(self, error_rate: Any) -> Any:
        """−F⁻¹ of an error rate."""

    def margin(self, accuracy: Any) -> Any:
        """Precision × level at this accuracy."""
        return self.noise_scale * self.signal(1 - accuracy)

    @cached_property
    def _threshold_margin(self) -> float:
        return self.margin(THRESHOLD_ACCURACY)

    def measure(self, test: Any) -> Variables:
        precision = self.precision()
        above_chance = precision > 0
        threshold = self._threshold_margin / np.where(above_chance, precision, np.nan)
        return {
            "precision": Variable((), precision),
            "threshold": Variable((), threshold),
            "status": Variable((), np.where(above_chance, OK, OUT_OF_RANGE)),
        }
