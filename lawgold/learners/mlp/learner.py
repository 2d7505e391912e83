"""The students: networks that are shown the image nearest to the easiness that is asked for."""

from collections.abc import Sequence

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables, column
from lawgold.learners.batch import LearnerBatch, Setup
from lawgold.learners.mlp.images import Images, label_of
from lawgold.learners.mlp.network import Layers, Networks, margins, randomise, study
from lawgold.learners.mlp.parameters import MLP
from lawgold.learners.mlp.teacher import material_for
from lawgold.learners.parameters import Scene
from lawgold.parameters.evaluation import Evaluation
from lawgold.trial.choosing import response_among
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Outcome, Response, Trial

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
class StudentKernel(LearnerKernel):
    networks: Networks
    picker: Picker
    images: Images
    learning_rate: np.ndarray
    batch: int
    changes: Layers  # where updates go: in a batch of 1, straight to the networks' own layers
    shown: np.ndarray  # the rank of the current image

    def show(self, i: int, trial: Trial) -> Trial:
        self.shown[0] = self.picker.nearest_free(i, trial.level)
        answer = label_of(self.images, self.shown[0])
        return Trial(trial.condition, answer, trial.level, trial.duration)

    def respond(self, i: int, trial: Trial) -> Response:
        self.networks.forward(i, self.images, self.shown[0])
        return response_among(self.networks.outputs)

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        image, rate = self.shown[0], self.learning_rate[i]
        self.picker.bar(i, image)
        if outcome.feedback:
            self.networks.backward(i, self.images, image, outcome.told, rate, self.changes)
        if self.batch > 1 and self.picker.seen[i] % self.batch == 0:
            self.networks.layers.take_up(i, self.changes)


class StudentBatch(LearnerBatch[MLP]):
    def __init__(self, specs: Sequence[MLP], setup: Setup) -> None:
        super().__init__(specs, setup)
        spec = self.spec
        self.material = material_for(spec, setup.inputs, setup.seeds.seed)
        easiness, training = self.material.easiness, self.material.training
        if spec.no_repeat >= easiness.size:
            raise InputError(
                f"learner.no_repeat is {spec.no_repeat:,}, but it must be below the number of "
                f"training images, {easiness.size:,}."
            )
        low, high, middle = easiness[0], easiness[-1], easiness.size // 2
        median = (easiness[middle] + easiness[~middle]) / 2
        self.scale = self.scale._replace(min_level=low, max_level=high, start_level=median)
        shape = self.size, training.inputs, spec.hidden
        self.networks = Networks.blank(*shape, spec.choices, spec.squared)
        self.changes = self.networks.layers
        self.layers = self.networks.layers.arrays()
        if spec.batch > 1:
            self.changes = Layers.blank(*shape, self.networks.outputs.size)
        self.recent = np.full((self.size, spec.no_repeat + 1), -1)
        self.seen = np.zeros(self.size, int)

        rng = setup.seeds.generator(Purpose.WEIGHTS)
        if spec.choices == 2:
            self._draw_balanced(rng, spec.imbalance)
        else:  # hardly any new network is equally good at many classes
            randomise(self.networks, rng)
        order = rng.integers(easiness.size, size=spec.pretraining)
        for layer in self.layers.values():
            layer[1:] = layer[0]
        rates = [spec.learning_rate for spec in specs]
        for i, rate in enumerate(rates):  # students with the same rate are pre-trained once
            twin = rates.index(rate)
            if twin == i:
                study(self.networks, i, training, order, rate)
            for layer in self.layers.values():
                layer[i] = layer[twin]

    def state(self) -> dict[str, np.ndarray]:
        state = self.layers | {"recent": self.recent, "seen": self.seen}
        if self.spec.batch > 1:
            state |= {f"pending_{name}": array for name, array in self.changes.arrays().items()}
        return state

    def _draw_balanced(self, rng: np.random.Generator, most: float) -> None:
        def imbalance(pairs: np.ndarray) -> float:
            correct = margins(self.networks, 0, self.material.training, pairs.ravel()) > 0
            return abs(correct[::2].sum() - correct[1::2].sum()) / len(pairs)

        pairs = self.material.samples
        for _ in range(MAX_DRAWS):
            randomise(self.networks, rng)
            if imbalance(pairs[:FEW]) <= most + FEW_MARGIN and imbalance(pairs) <= most:
                return
        raise InputError(
            f"none of {MAX_DRAWS:,} new students was within {most:g} of the same accuracy on both "
            "classes. Raise learner.imbalance."
        )

    def begin(self, specs: Sequence[MLP], scene: Scene) -> StudentKernel:
        material = self.material
        barred = np.zeros((self.size, material.easiness.size), bool)
        learner, slot = np.nonzero(self.recent >= 0)
        barred[learner, self.recent[learner, slot]] = True
        return StudentKernel(
            networks=self.networks,
            picker=Picker(material.easiness, self.recent, self.seen, barred),
            images=material.training,
            learning_rate=column(specs, "learning_rate"),
            batch=self.spec.batch,
            changes=self.changes,
            shown=np.zeros(1, int),
        )

    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        images = self.material.test
        accuracy = [np.mean(margins(self.networks, i, images) > 0) for i in range(self.size)]
        return {
            "precision": Variable((), np.array(accuracy)),
            "threshold": Variable((), np.full(self.size, np.nan)),
            "status": Variable((), np.full(self.size, Status.NO_THRESHOLD, np.int8)),
            "teacher_accuracy": Variable((), np.full(self.size, self.material.teacher_accuracy)),
        }
