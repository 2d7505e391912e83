"""A batch of two-layer sigmoid networks without biases, which learn one image at a time."""

from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import kernel, rows, struct, vector_kernel
from lawgold._numerics.vectormath import sigmoid
from lawgold.learners.mlp.images import Images, ink_of
from lawgold.learners.mlp.sparse import add_to_rows, prefetch, sum_rows

# Less than these would change no weight, and denormal numbers are slow.
LEAST_STEP = 1e-20
LEAST_INPUT = -30  # to a unit's sigmoid


@struct
class Networks:
    """Subtracting an image's mean would make every pixel count, so it is done on the sums.

    A centred image sums to zero, so a constant added to all of a unit's weights changes nothing.
    That lets an update skip the blank pixels too: `first` is right up to such a constant.
    """

    first: np.ndarray  # (network, pixel, unit)
    totals: np.ndarray  # its sum over pixels
    second: np.ndarray  # (network, unit)
    present: np.ndarray  # 1 for a unit, and 0 for the padding of a row
    activity: np.ndarray  # of the units, for the last image
    change: np.ndarray

    @classmethod
    def blank(cls, size: int, inputs: int, hidden: int) -> Self:
        present = rows(hidden)
        present[:hidden] = 1
        return cls(
            first=rows(size, inputs, hidden),
            totals=rows(size, hidden),
            second=rows(size, hidden),
            present=present,
            activity=rows(hidden),
            change=rows(hidden),
        )

    def forward(self, i: int, images: Images, k: int) -> float:
        """Network i's output for image k, before the sigmoid."""
        pixels, values = ink_of(images, k)
        prefetch(pixels)
        prefetch(values)
        sum_rows(self.first[i], pixels, values, self.activity)
        return _activate(self.activity, images.means[k], self.totals[i], self.second[i])

    def backward(self, i: int, images: Images, k: int, output: float, rate: float) -> None:
        """One step down half the squared error, straight after `forward`."""
        answer = sigmoid(output)
        step = f32(rate * ((images.sides[k] > 0) - answer) * answer * (1 - answer))
        if abs(step) > LEAST_STEP:
            ink = images.means[k] * f32(images.inputs)
            change, second = self.change, self.second[i]
            _propagate(step, ink, self.activity, self.present, second, self.totals[i], change)
            pixels, values = ink_of(images, k)
            add_to_rows(self.first[i], pixels, values, change)


@vector_kernel
def _activate(activity: np.ndarray, mean: f32, totals: np.ndarray, second: np.ndarray) -> float:
    output = f32(0)
    for j in range(activity.size):
        unit = sigmoid(max(activity[j] - mean * totals[j], f32(LEAST_INPUT)))
        activity[j] = unit
        output += unit * second[j]
    return np.float64(output)


@vector_kernel
def _propagate(
    step: f32,
    ink: f32,
    activity: np.ndarray,
    present: np.ndarray,
    second: np.ndarray,
    totals: np.ndarray,
    change: np.ndarray,
) -> None:
    for j in range(activity.size):
        moved = step * activity[j] * present[j]
        change[j] = moved * (f32(1) - activity[j]) * second[j]
        second[j] += moved
        totals[j] += ink * change[j]


def randomise(networks: Networks, rng: np.random.Generator) -> None:
    """Give the first network standard normal weights."""
    hidden, inputs = np.count_nonzero(networks.present), networks.first.shape[1]
    weights = rng.standard_normal((inputs + 1, hidden), f32)
    networks.first[0, :, :hidden], networks.second[0, :hidden] = weights[:-1], weights[-1]
    networks.totals[0] = networks.first[0].sum(0)


@kernel
def study(networks: Networks, i: int, images: Images, order: np.ndarray, rate: float) -> None:
    """Teach network i the images in `order`, with no schedule."""
    for k in order:
        networks.backward(i, images, k, networks.forward(i, images, k), rate)


@kernel
def _fill_margins(
    networks: Networks, i: int, images: Images, chosen: np.ndarray, out: np.ndarray
) -> None:
    for n, k in enumerate(chosen):
        out[n] = images.sides[k] * networks.forward(i, images, k)


def margins(
    networks: Networks, i: int, images: Images, chosen: np.ndarray | None = None
) -> np.ndarray:
    """Network i's output for some or all images, signed so that it is positive where correct."""
    chosen = np.arange(images.sides.size) if chosen is None else chosen
    out = np.empty(chosen.size)
    _fill_margins(networks, i, images, chosen, out)
    return out
