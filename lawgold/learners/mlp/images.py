"""From arrays as users have them to what the network sees: in classes, cropped and scaled."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, kernel
from lawgold._support.errors import InputError

MAX_INPUTS = 2**16
MNIST_LENGTH = 7  # about that of an input vector, for which the weights' scale was chosen
MNIST_SHAPE, MNIST_BORDER = (28, 28), 4  # its digits lie within this blank border
DIGITS = range(10)
SHOWN_CLASSES = 10  # in a message
HELD_OUT = 5  # without a test set, one image in this many of each class makes one


class Images(NamedTuple):
    """A set of images. Most pixels are blank, so only the others are kept, in one long row.

    The network's input is the image less its `means`.
    """

    starts: np.ndarray  # where each image begins in the next two, and where the last one ends
    pixels: np.ndarray
    values: np.ndarray
    means: np.ndarray
    labels: np.ndarray  # the index of each one's class
    inputs: int


@inline
def ink_of(images: Images, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Image k's inked pixels, and their values."""
    start, stop = images.starts[k], images.starts[k + 1]
    return images.pixels[start:stop], images.values[start:stop]


@inline
def label_of(images: Images, k: int) -> int:
    return int(np.int64(images.labels[k]))  # they are stored narrow, to stay in the cache


def reordered(images: Images, order: np.ndarray) -> Images:
    starts = np.r_[0, np.cumsum(np.diff(images.starts)[order])]
    ink = np.empty(starts[-1], np.uint16), np.empty(starts[-1], f32)
    new = Images(starts, *ink, images.means[order], images.labels[order], images.inputs)
    _copy_ink(images, order, new)
    return new


@kernel
def _copy_ink(old: Images, order: np.ndarray, new: Images) -> None:
    for n, k in enumerate(order):
        shift = old.starts[k] - new.starts[n]
        for j in range(new.starts[n], new.starts[n + 1]):
            new.pixels[j], new.values[j] = old.pixels[j + shift], old.values[j + shift]


def training_and_test(
    arrays: list[np.ndarray], grouping: str | None, border: int | None, choices: int = 2
) -> tuple[Images, Images]:
    """`arrays` are images and their labels, and then any test images and theirs."""
    sets, label_sets = arrays[::2], arrays[1::2]
    for images, labels in zip(sets, label_sets, strict=True):
        _check(images, labels, sets[0].shape[1:])
    classes = _classes([labels.ravel() for labels in label_sets], grouping, choices)
    sets = [_cropped(images, border) for images in sets]
    if len(sets) == 1:
        held = _held_out(classes[0])
        sets = [sets[0][~held], sets[0][held]]
        classes = [classes[0][~held], classes[0][held]]
    if (inputs := sets[0][0].size) > MAX_INPUTS:
        raise InputError(f"each image has {inputs:,} values, but the limit is {MAX_INPUTS:,}.")
    if (sets[0] == sets[0][0]).all():
        raise InputError("the images of learner.data are all the same.")

    if sets[0].ndim == 2:  # a table, whose columns may each have their own unit
        table = sets[0].astype(float)
        mean, span = table.mean(0), np.ptp(table, 0)
        sets = [(part - mean) / np.where(span > 0, span, np.inf) for part in sets]
        unit = np.sqrt(np.sum(sets[0] ** 2) / len(table)) / MNIST_LENGTH
    else:
        unit = max(float(sets[0].max()), -float(sets[0].min()))
    training, test = (_sparse(*pair, unit) for pair in zip(sets, classes, strict=True))
    return training, test


def _check(images: np.ndarray, labels: np.ndarray, shape: tuple[int, ...]) -> None:
    if images.dtype.kind not in "buif" or images.ndim < 2 or images.size == 0:
        raise InputError(
            f"the images of learner.data have the shape {images.shape} and the type "
            f"{images.dtype}, but they should be numbers, as (image, row, column) or "
            "(example, feature)."
        )
    if images.shape[1:] != shape:
        raise InputError(
            f"the test images have the shape {images.shape[1:]}, but the others have {shape}. "
            "The order is images, labels, test_images, test_labels."
        )
    if labels.shape not in ((len(images),), (len(images), 1)):
        raise InputError(
            f"there are {len(images):,} images, but their labels have the shape {labels.shape}. "
            "Each image needs one, and the order is images, labels, test_images, test_labels."
        )
    for name, array in ("images", images), ("labels", labels):
        if array.dtype == object or (array.dtype.kind == "f" and not np.isfinite(array).all()):
            raise InputError(f"the {name} of learner.data have missing or infinite values.")


def _classes(labels: list[np.ndarray], grouping: str | None, choices: int) -> list[np.ndarray]:
    """The index of each label's class, in the order in which the classes sort."""
    if grouping:
        if not all(np.isin(part, DIGITS).all() for part in labels):
            raise InputError(f"the task {grouping} needs labels that are the digits 0 to 9.")
        digits = np.array(DIGITS)
        groups = digits % choices if grouping == "parity" else digits * choices // digits.size
        labels = [groups[part.astype(int)] for part in labels]
    classes, wanted = np.unique(labels[0]), "two" if choices == 2 else choices
    if classes.size != choices:
        raise InputError(f"the labels must be {wanted} classes, but {_found(classes, grouping)}")
    if not np.isin(labels[-1], classes).all():
        raise InputError(f"the test labels must be the same {wanted} classes, {classes.tolist()}.")
    return [classes.searchsorted(part).astype(np.int16) for part in labels]


def _found(classes: np.ndarray, grouping: str | None) -> str:
    if grouping:
        return f"the task {grouping} leaves {classes.size}."
    shown = ", ".join(map(str, classes[:SHOWN_CLASSES].tolist()))
    if classes.size > SHOWN_CLASSES:
        shown += ", …"
    found = f"there are {classes.size} ({shown})."
    if classes.size > 1:
        found += f" To keep them all, set learner.choices={classes.size}."
    if 2 < classes.size <= len(DIGITS):
        found += " To group digits, set learner.task to parity or magnitude."
    return found


def _cropped(images: np.ndarray, border: int | None) -> np.ndarray:
    if border is None:
        border = MNIST_BORDER if images.shape[1:3] == MNIST_SHAPE else 0
    if border and (images.ndim < 3 or 2 * border >= min(images.shape[1:3])):
        raise InputError(
            f"learner.border is {border}, which cannot be cut from the shape {images.shape[1:]}."
        )
    return images[:, border:-border, border:-border] if border else images


def _held_out(labels: np.ndarray) -> np.ndarray:
    """The same random share of each class, whatever the experiment's seed."""
    held, rng = np.zeros(labels.size, bool), np.random.default_rng(0)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if members.size < HELD_OUT:
            raise InputError(f"each class needs at least {HELD_OUT} images, or a test set.")
        held[rng.permutation(members)[::HELD_OUT]] = True
    return held


def _sparse(images: np.ndarray, labels: np.ndarray, unit: float) -> Images:
    flat = images.reshape(len(images), -1)
    inputs, inked = flat.shape[1], flat != 0
    starts = np.r_[0, np.cumsum(np.count_nonzero(inked, 1))]
    pixels = np.broadcast_to(np.arange(inputs, dtype=np.uint16), flat.shape)[inked]
    values = np.divide(flat[inked], unit, out=np.empty(pixels.size, f32), dtype=float)
    means = flat.mean(1, dtype=float) / unit if images.ndim > 2 else np.zeros(len(flat))
    return Images(starts, pixels, values, means.astype(f32), labels, inputs)
