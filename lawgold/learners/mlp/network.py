"""Several two-layer networks of sigmoid units without biases, which see one image at a time."""

from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import kernel, rows, struct, vector_kernel
from lawgold._numerics.vectormath import sigmoid
from lawgold.learners.mlp.images import Images, ink_of, label_of
from lawgold.learners.mlp.loss import fill_steps
from lawgold.learners.mlp.sparse import add_to_rows, prefetch, sum_rows
from lawgold.trial.choosing import lead_of

# Less than these would change no weight, and denormal numbers are slow.
LEAST_STEP = 1e-20
LEAST_INPUT = -30  # to a unit's sigmoid


@struct
class Layers:
    """Subtracting an image's mean would make every pixel count, so it is done on the sums.

    A centred image sums to zero, so a constant added to all of a unit's weights changes nothing.
    That lets an update skip the blank pixels too: `first` is right up to such a constant.
    """

    first: np.ndarray  # (network, pixel, unit)
    totals: np.ndarray  # its sum over pixels
    second: np.ndarray  # (network, output, unit)

    @classmethod
    def blank(cls, size: int, inputs: int, hidden: int, outputs: int) -> Self:
        return cls(rows(size, inputs, hidden), rows(size, hidden), rows(size, outputs, hidden))

    def arrays(self) -> dict[str, np.ndarray]:
        """Live views, as a result holds them."""
        second = self.second.reshape(len(self.second), -1)
        return {"first": self.first, "totals": self.totals, "second": second}

    def take_up(self, i: int, changes: Self) -> None:
        """Add network i's changes, and clear them."""
        _move(changes.first[i], self.first[i])
        _move(changes.totals[i : i + 1], self.totals[i : i + 1])
        _move(changes.second[i], self.second[i])


@struct
class Networks:
    layers: Layers
    squared: bool  # the loss: half the squared error, or else the cross-entropy
    present: np.ndarray  # 1 for a unit, and 0 for the padding of a row
    # For the last image.
    activity: np.ndarray
    outputs: np.ndarray  # before the sigmoid or softmax
    steps: np.ndarray  # of the outputs
    change: np.ndarray  # of the units' inputs

    @classmethod
    def blank(cls, size: int, inputs: int, hidden: int, choices: int, squared: bool) -> Self:
        present, outputs = rows(hidden), 1 if choices == 2 else choices
        present[:hidden] = 1
        return cls(
            layers=Layers.blank(size, inputs, hidden, outputs),
            squared=squared,
            present=present,
            activity=rows(hidden),
            outputs=np.zeros(outputs),
            steps=np.zeros(outputs),
            change=rows(hidden),
        )

    def forward(self, i: int, images: Images, k: int) -> None:
        """Set `outputs` to network i's for image k."""
        pixels, values = ink_of(images, k)
        prefetch(pixels)
        prefetch(values)
        layers = self.layers
        sum_rows(layers.first[i], pixels, values, self.activity)
        _activate(self.activity, images.means[k], layers.totals[i], layers.second[i], self.outputs)

    def backward(
        self, i: int, images: Images, k: int, told: int, rate: float, into: Layers
    ) -> None:
        """One step down the loss, straight after `forward`. It is added to `into`."""
        fill_steps(self.outputs, told, rate, self.squared, self.steps)
        _propagate(self, self.layers.second[i], into.second[i])
        _add_multiple(into.totals[i], images.means[k] * f32(images.inputs), self.change)
        pixels, values = ink_of(images, k)
        add_to_rows(into.first[i], pixels, values, self.change)


@vector_kernel
def _activate(
    activity: np.ndarray, mean: f32, totals: np.ndarray, second: np.ndarray, outputs: np.ndarray
) -> None:
    output = f32(0)
    for j in range(activity.size):
        unit = sigmoid(max(activity[j] - mean * totals[j], f32(LEAST_INPUT)))
        activity[j] = unit
        output += unit * second[0, j]
    outputs[0] = output
    for k in range(1, outputs.size):
        output = f32(0)
        for j in range(activity.size):
            output += activity[j] * second[k, j]
        outputs[k] = output


@kernel
def _propagate(networks: Networks, second: np.ndarray, new_second: np.ndarray) -> None:
    activity, present, change = networks.activity, networks.present, networks.change
    for j in range(activity.size):
        change[j] = 0
    for k in range(networks.steps.size):
        step = f32(networks.steps[k])
        if abs(step) > LEAST_STEP:
            # In one loop the two would not vectorise, since they may be the same array.
            for j in range(activity.size):
                change[j] += step * activity[j] * ((f32(1) - activity[j]) * second[k, j])
            for j in range(activity.size):
                new_second[k, j] += step * activity[j] * present[j]


@vector_kernel
def _add_multiple(target: np.ndarray, factor: f32, source: np.ndarray) -> None:
    for j in range(target.size):
        target[j] += factor * source[j]


@vector_kernel
def _move(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(source.size):
        target.flat[k] += source.flat[k]
        source.flat[k] = 0


def randomise(networks: Networks, rng: np.random.Generator) -> None:
    """Give the first network standard normal weights."""
    first, second = networks.layers.first[0], networks.layers.second[0]
    hidden, inputs = np.count_nonzero(networks.present), len(first)
    weights = rng.standard_normal((inputs + len(second), hidden), f32)
    first[:, :hidden], second[:, :hidden] = weights[:inputs], weights[inputs:]
    networks.layers.totals[0] = first.sum(0)


@kernel
def study(networks: Networks, i: int, images: Images, order: np.ndarray, rate: float) -> None:
    """Teach network i the images in `order` one by one, with their labels and no schedule."""
    for k in order:
        networks.forward(i, images, k)
        networks.backward(i, images, k, label_of(images, k), rate, networks.layers)


@kernel
def _fill_margins(
    networks: Networks, i: int, images: Images, chosen: np.ndarray, out: np.ndarray
) -> None:
    for n, k in enumerate(chosen):
        networks.forward(i, images, k)
        out[n] = lead_of(networks.outputs, label_of(images, k))


def margins(
    networks: Networks, i: int, images: Images, chosen: np.ndarray | None = None
) -> np.ndarray:
    """The lead of the right class in network i, for some or all images. Above 0 is correct."""
    chosen = np.arange(images.labels.size) if chosen is None else chosen
    out = np.empty(chosen.size)
    _fill_margins(networks, i, images, chosen, out)
    return out
