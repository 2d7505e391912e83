"""The teacher, which is trained once and ranks the training images by easiness."""

from typing import NamedTuple

import numpy as np

from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import DataSet, Inputs
from lawgold.learners.mlp import sources
from lawgold.learners.mlp.images import Images, reordered, training_and_test
from lawgold.learners.mlp.network import Networks, margins, randomise, study
from lawgold.learners.mlp.parameters import MLP

BALANCE_SAMPLE = 1000  # images of each class on which a new student's balance is judged


class Material(NamedTuple):
    """All that the students of a run or scan share."""

    training: Images  # from the hardest to the easiest
    test: Images
    easiness: np.ndarray
    samples: np.ndarray  # random training images, as (draw, class)
    teacher_accuracy: float  # on the training set


def material_for(spec: MLP, inputs: Inputs, seed: int) -> Material:
    images = spec.data, spec.grouping, spec.border, spec.choices
    teacher = spec.hidden, spec.squared, spec.teacher_learning_rate, spec.teacher_epochs
    return inputs.get(prepare, *images, *teacher, seed)


def prepare(
    data: str | DataSet,
    grouping: str | None,
    border: int | None,
    choices: int,
    hidden: int,
    squared: bool,
    rate: float,
    epochs: int,
    seed: int,
) -> Material:
    place = data.checked_path() if isinstance(data, DataSet) else data
    training, test = training_and_test(sources.read(place), grouping, border, choices)
    rng = Seeds(seed, 0).generator(Purpose.POPULATION)  # students do not use this stream
    teacher = Networks.blank(1, training.inputs, hidden, choices, squared)
    randomise(teacher, rng)
    for _ in range(epochs):
        study(teacher, 0, training, rng.permutation(training.labels.size), rate)
    easiness = margins(teacher, 0, training)
    if not np.ptp(easiness) > 0:
        raise InputError("the teacher finds every image equally easy, so it cannot rank them.")
    ranking = easiness.argsort(kind="stable")
    training, easiness = reordered(training, ranking), easiness[ranking]
    classes = (rng.permutation(np.flatnonzero(training.labels == k)) for k in range(choices))
    samples = np.column_stack([np.resize(members, BALANCE_SAMPLE) for members in classes])
    accuracy = float(np.mean(easiness > 0))
    return Material(training, test, easiness, samples, accuracy)
