"""The students: networks that are shown the image nearest to the easiness that is asked for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._numerics.noise import Noise, Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables, column
from lawgold.experiment import Task
from lawgold.learners.base import Learners
from lawgold.learners.mlp.images import Images
from lawgold.learners.mlp.network import Networks, margins, randomise, study
from lawgold.learners.mlp.teacher import Material

MAX_DRAWS = 10_000
# Most new students are so one-sided that a few pairs of images show it. The margin is 4 SE.
FEW, FEW_MARGIN = 64, 0.35


@struct
class Picker:
    """Chooses among the images by their rank in easiness."""

    easiness: np.ndarray
    recent: np.ndarray  # each learner's last ranks, as a ring; slots not yet used hold -1
    seen: np.ndarray
    barred: np.ndarray  # (learner, rank): whether it is in the ring

    def nearest_free(self, i: int, level: float) -> int:
        easiness, barred = self.easiness, self.barred[i]
        below, span = 0, easiness.size
        while span > 1:
            half = span >> 1
            below += half * (easiness[below + half] <= level)
            span -= half
        above = below + 1
        while below >= 0 and barred[below]:
            below -= 1
        while above < easiness.size and barred[above]:
            above += 1
        if below < 0 or above == easiness.size:
            return above if below < 0 else below
        return below if level - easiness[below] <= easiness[above] - level else above

    def bar(self, i: int, rank: int) -> None:
        """Keep an image back, and release the one that has waited longest."""
        slot = self.seen[i] % self.recent.shape[1]
        self.barred[i, rank], self.recent[i, slot] = True, rank
        self.seen[i] += 1
        slot = self.seen[i] % self.recent.shape[1]
        if self.recent[i, slot] >= 0:
            self.barred[i, self.recent[i, slot]], self.recent[i, slot] = False, -1


@struct
class StudentKernel:
    networks: Networks
    picker: Picker
    images: Images
    learning_rate: np.ndarray
    shown: np.ndarray  # the rank of the current image

    def draw(self, noise: Noise) -> None:
        """Once a student is drawn, only its schedule can be random."""

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        self.shown[0] = k = self.picker.nearest_free(i, level)
        return self.networks.forward(i, self.images, k), self.images.sides[k]

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        self.picker.bar(i, self.shown[0])
        self.networks.backward(i, self.images, self.shown[0], decision, self.learning_rate[i])
        return math.nan


class Students(Learners):
    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: Material) -> None:
        super().__init__(specs, seeds, data)
        spec, easiness, self.material = specs[0], data.easiness, data
        if spec.no_repeat >= easiness.size:
            raise InputError(
                f"learner.no_repeat is {spec.no_repeat:,}, but it must be below the number of "
                f"training images, {easiness.size:,}."
            )
        low, high, middle = easiness[0], easiness[-1], easiness.size // 2
        median = (easiness[middle] + easiness[~middle]) / 2
        self.scale = self.scale._replace(min_level=low, max_level=high, start_level=median)
        self.networks = Networks.blank(self.size, data.training.inputs, spec.hidden)
        weights = {name: getattr(self.networks, name) for name in ("first", "totals", "second")}
        self.recent, self.seen = (
            np.full((self.size, spec.no_repeat + 1), -1),
            np.zeros(self.size, int),
        )
        self.state = weights | {"recent": self.recent, "seen": self.seen}

        rng = seeds.generator(Purpose.WEIGHTS)
        self._draw_balanced(rng, spec.imbalance)
        order = rng.integers(easiness.size, size=spec.pretraining)
        rates = [spec.learning_rate for spec in specs]
        for layer in weights.values():
            layer[1:] = layer[0]
        for i, rate in enumerate(rates):
            if (twin := rates.index(rate)) == i:
                study(self.networks, i, data.training, order, rate)
            for layer in weights.values():
                layer[i] = layer[twin]

    def _draw_balanced(self, rng: np.random.Generator, most: float) -> None:
        def imbalance(pairs: np.ndarray) -> float:
            correct = margins(self.networks, 0, self.material.training, pairs.ravel()) > 0
            return abs(correct[::2].sum() - correct[1::2].sum()) / len(pairs)

        pairs = self.material.pairs
        for _ in range(MAX_DRAWS):
            randomise(self.networks, rng)
            if imbalance(pairs[:FEW]) <= most + FEW_MARGIN and imbalance(pairs) <= most:
                return
        raise InputError(
            f"none of {MAX_DRAWS:,} new students was within {most:g} of the same accuracy on both "
            "classes. Raise learner.imbalance."
        )

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        material = self.material
        barred = np.zeros((self.size, material.easiness.size), bool)
        learner, slot = np.nonzero(self.recent >= 0)
        barred[learner, self.recent[learner, slot]] = True
        self.kernel = StudentKernel(
            networks=self.networks,
            picker=Picker(material.easiness, self.recent, self.seen, barred),
            images=material.training,
            learning_rate=column(specs, "learning_rate"),
            shown=np.zeros(1, int),
        )

    def measure(self, test: Any) -> Variables:
        images = self.material.test
        accuracy = [np.mean(margins(self.networks, i, images) > 0) for i in range(self.size)]
        return {
            "precision": Variable((), np.array(accuracy)),
            "threshold": Variable((), np.full(self.size, np.nan)),
            "status": Variable((), np.full(self.size, Status.NO_THRESHOLD, np.int8)),
            "teacher_accuracy": Variable((), np.full(self.size, self.material.teacher_accuracy)),
        }
