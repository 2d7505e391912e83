"""The MT neurons: their parameters and their tuning."""

from statistics import NormalDist

import numpy as np

from lawgold._numerics.angles import wrap
from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile, Inputs
from lawgold._support.status import THRESHOLD_ACCURACY
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.parameters.task import Task

Population = dict[str, np.ndarray]

HEADINGS = {
    "baseline": "k0 baseline",
    "preferred_gain": "kp preferred_gain",
    "null_gain": "kn null_gain",
    "fano_factor": "fano fano_factor phi φ ff",
}


def library_of(spec: PopulationLearner, inputs: Inputs) -> Population | None:
    return inputs.get(read_cells, spec.cells) if spec.cells else None


def read_cells(path: InputFile) -> Population:
    """A user's library of cells."""
    from lawgold.tables import read_table

    table = read_table(path, HEADINGS).select(*HEADINGS)
    cells = {name: table.numbers(name) for name in HEADINGS}
    if table.skipped:
        raise InputError(f"{path} has {table.skipped} incomplete rows. Complete or remove them.")
    for name, values in cells.items():
        table.refuse(name, np.abs(values) > 10_000, "is too large to be a neuron's.")
    for name in ("baseline", "fano_factor"):
        table.refuse(name, cells[name] < 0, "cannot be negative.")
    return cells


def draw_population(
    spec: PopulationLearner, seeds: Seeds, library: Population | None = None
) -> Population:
    """Each neuron's parameters. With copies, the neurons of one direction are in order of rank."""
    rng = seeds.generator(Purpose.POPULATION)
    count = spec.neurons // spec.copies
    directions = rng.uniform(*spec.preferred_direction, size=count)
    if library is None:
        names = ("baseline", "preferred_gain", "null_suppression", "fano_factor")
        ranges = {name: getattr(spec, name) for name in names}
        cells = {name: rng.uniform(low, high, count) for name, (low, high) in ranges.items()}
        cells["null_gain"] = -cells.pop("null_suppression") * cells["baseline"]
    else:  # each cell once, before any is used again
        chosen = np.resize(rng.permutation(library["baseline"].size), count)
        cells = {name: values[chosen] for name, values in library.items()}
    if spec.copies == 1:
        return {"preferred_direction": directions, **cells}
    order = np.argsort(neurometric_threshold(cells), kind="stable")
    return {
        "preferred_direction": np.repeat(copy_directions(spec), count),
        **{name: np.tile(values[order], spec.copies) for name, values in cells.items()},
        "rank": np.tile(np.arange(count), spec.copies),
    }


def copy_directions(spec: PopulationLearner) -> np.ndarray:
    low, high = spec.preferred_direction
    return np.linspace(low, high, spec.copies, endpoint=False)


def neurometric_threshold(cells: Population, duration: float = 1.0) -> np.ndarray:
    """The coherence at which one cell tells its preferred from its null motion 81.6 % of the time.

    The counts are taken as Gaussian, so this is the positive root of
    T·c²·(kp − kn)² = z²·φ·(2·k0 + c·(kp + kn)). It may exceed 1.
    """
    z2 = NormalDist().inv_cdf(THRESHOLD_ACCURACY) ** 2 * cells["fano_factor"]
    a = np.maximum(duration * (cells["preferred_gain"] - cells["null_gain"]) ** 2, 1e-300)
    b = z2 * (cells["preferred_gain"] + cells["null_gain"])
    root = (b + np.sqrt(b * b + 8 * a * z2 * cells["baseline"])) / (2 * a)
    return root + np.where(cells["preferred_gain"] == cells["null_gain"], np.inf, 0)


def gains_for(population: Population, task: Task, tuning_width: float | np.ndarray) -> np.ndarray:
    """The change of rate for each unit of coherence, as (direction, neuron)."""
    distance = wrap(np.array(task.directions)[:, None] - population["preferred_direction"])
    tuning = np.exp(-0.5 * (distance / tuning_width) ** 2)
    null, preferred = population["null_gain"], population["preferred_gain"]
    return null + (preferred - null) * tuning


def padded(values: np.ndarray) -> np.ndarray:
    """Values for a kernel. The neurons added as padding never fire."""
    out = rows(*values.shape)
    out[..., : values.shape[-1]] = values
    # Denormal numbers are slow to multiply, and far too small to matter.
    out[np.abs(out) < 1e-20] = 0
    return out
