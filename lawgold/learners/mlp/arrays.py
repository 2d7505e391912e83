"""A user's own arrays, which an experiment names by their digest so that it stays plain text."""

import hashlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

from lawgold._support.errors import InputError

if TYPE_CHECKING:
    import numpy as np

Array = TypeVar("Array")

PREFIX = "arrays:"
NAMES = ("x_train", "y_train", "x_test", "y_test")
ALIASES = {"x": "x_train", "images": "x_train", "y": "y_train", "labels": "y_train"}
ALIASES |= {"test_images": "x_test", "test_labels": "y_test"}
ALIASES |= {"train_images": "x_train", "train_labels": "y_train"}
ALIASES |= {f"arr_{i}": name for i, name in enumerate(NAMES)}  # np.savez without keywords

_held: dict[str, list["np.ndarray"]] = {}


def in_order(named: Mapping[str, Array], where: str) -> list[Array]:
    """Images and labels, and then those of the test set if there is one."""
    keys = {ALIASES.get(key.lower(), key.lower()): key for key in named}
    wanted = NAMES if keys.keys() & NAMES[2:] else NAMES[:2]
    if not keys.keys() >= set(wanted):
        raise InputError(
            f"{where} holds {', '.join(named) or 'nothing'}, but it should hold images and "
            "labels, and may also hold both test_images and test_labels."
        )
    return [named[keys[name]] for name in wanted]


def hold(data: object) -> str:
    """Keep a copy of the arrays for as long as this process lives, and return their name."""
    import numpy as np

    data = in_order(data, "learner.data") if isinstance(data, Mapping) else data
    if not isinstance(data, tuple | list) or len(data) not in (2, 4):
        raise InputError(
            "learner.data should be digits, mnist, a folder of IDX files, an .npz file, or the "
            "arrays (images, labels) or (images, labels, test_images, test_labels)."
        )
    try:
        arrays = [np.asarray(array, order="C") for array in data]
        arrays = [np.array(a.tolist()) if a.dtype == object else a for a in arrays]  # from pandas
    except ValueError:
        raise InputError("the images of learner.data must all have the same shape.") from None
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    name = PREFIX + digest.hexdigest()[:16]
    if name not in _held:
        _held[name] = [array.copy() for array in arrays]
    return name


def held(name: str) -> list["np.ndarray"]:
    if name not in _held:
        raise InputError(
            f"learner.data is {name}: arrays given in Python, which results do not store. Give "
            "them again as learner.data. For the command line, save them with numpy.savez."
        )
    return _held[name]
