"""Laying the values of a grid's cells out as one labelled Dataset."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from lawgold._support.status import Status
from lawgold._support.variables import Labels, Variables
from lawgold.experiment import Experiment
from lawgold.experiment.grid import Grid
from lawgold.experiment.identity import origin

if TYPE_CHECKING:
    import xarray as xr

Labeller = Callable[[Experiment], Labels]
Coordinates = dict[str, tuple[tuple[str, ...], np.ndarray]]
Rows = Sequence[int] | np.ndarray

MAIN = ["precision", "threshold", "status", "training_error_rate", "share_at_bound"]


class Layout:
    """Collects cells in any order.

    Cells may differ in their variables and in the length of each; NaN fills what one lacks.

    >>> from lawgold._support.variables import Variable
    >>> layout = Layout(Grid({}, {"trials": [10, 20]}), replicates=1)
    >>> layout.put([1, 0], {"precision": Variable((), np.array([2.0, 1.0]))})
    >>> layout.dataset("prediction", lambda cell: {}).precision.sel(trials=20).item()
    2.0
    """

    def __init__(self, grid: Grid, replicates: int) -> None:
        self.grid, self.replicates = grid, replicates
        self.front = len(grid.cells), replicates
        self.dims: dict[str, tuple[str, ...]] = {}
        self.arrays: dict[str, np.ndarray] = {}

    @cached_property
    def _some_lack_pools(self) -> bool:
        return any(cell.stages[0].pools == 1 for cell in self.grid.cells)

    def put(self, cells: Rows, variables: Variables, replicate: int | Rows = 0) -> None:
        """Place a batch, whose rows are `cells`: positions in `grid.cells`.

        `replicate` is one for all of them, or one for each.
        """
        for name, (dims, values) in variables.items():
            if "pool" in dims and self._some_lack_pools:  # their weights have other dimensions
                name = f"pool_{name}"
            self.dims[name] = dims
            array = self.arrays.get(name)
            shape, dtype = values.shape[1:], values.dtype
            if array is not None:
                shape, dtype = tuple(map(max, array.shape[2:], shape)), np.result_type(array, dtype)
            if array is None or (shape, dtype) != (array.shape[2:], array.dtype):
                self.arrays[name] = _holding(array, (*self.front, *shape), dtype)
            self.arrays[name][cells, replicate, *map(slice, values.shape[1:])] = values

    def dataset(self, kind: str, labels: Labeller) -> "xr.Dataset":
        """The result, with its attributes. `kind` is "scan" or "prediction"."""
        import xarray as xr

        from lawgold.results.description import describe

        grid = self.grid
        front = dict(zip(grid.dims, grid.shape, strict=True))
        coordinates = _coordinates(grid, labels)
        sizes: dict[str, int] = {}
        shapes = [(self.dims[name], array.shape[2:]) for name, array in self.arrays.items()]
        for dims, shape in shapes + [(d[-1:], v.shape[-1:]) for d, v in coordinates.values()]:
            sizes |= {dim: max(n, sizes.get(dim, 0)) for dim, n in zip(dims, shape, strict=True)}
        front["replicate"] = self.replicates
        coordinates["replicate"] = ("replicate",), np.arange(self.replicates)
        variables = {}
        for name, array in sorted(self.arrays.items(), key=lambda item: _order(*item)):
            dims = self.dims[name]
            if array.shape[2:] != (shape := tuple(sizes[dim] for dim in dims)):
                array = _holding(array, (*self.front, *shape), array.dtype)
            array = _finished(name, array).reshape(*front.values(), *shape)
            # An axis keeps its name: beside the axis `level`, each trial's is `trial_level`.
            if name in grid.coordinates:
                name = f"{dims[0] if dims else 'learner'}_{name}"
            variables[name] = (*front, *dims), array
        origins = np.repeat(list(map(origin, grid.identities)), self.replicates)
        variables["origin"] = tuple(front), origins.reshape(*front.values())
        result = xr.Dataset(variables, {**grid.coordinates, **coordinates})
        describe(result, grid, kind, grid.fingerprint())
        for name, key in grid.keys.items():
            result[name].attrs = {"key": key}
        return result


def with_own_names(result: "xr.Dataset", axes: Iterable[str]) -> "xr.Dataset":
    """Give back the names that a scan's variables lost to its axes, which become `scanned_…`."""
    clashing = [name for name in axes if f"trial_{name}" in result]
    result = result.rename({name: f"scanned_{name}" for name in clashing if name in result.coords})
    return result.rename({f"trial_{name}": name for name in clashing})


def _order(name: str, array: np.ndarray) -> tuple[int, int, str]:
    """The main values first, in an order that does not depend on which cell finished first."""
    return array.ndim, MAIN.index(name) if name in MAIN else len(MAIN), name


def _blank(dtype: DTypeLike) -> float:
    return np.iinfo(np.dtype(dtype).name).min if np.dtype(dtype).kind == "i" else np.nan


def _holding(old: np.ndarray | None, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """A blank array, with `old` in its corner."""
    dtype = dtype if np.dtype(dtype).kind in "if" else float
    array = np.full(shape, _blank(dtype), dtype)
    if old is not None:
        np.copyto(array[*map(slice, old.shape)], old, where=old != _blank(old.dtype))
    return array


def _finished(name: str, array: np.ndarray) -> np.ndarray:
    """Whole numbers stay whole, unless some are missing."""
    if array.dtype.kind != "i" or not (missing := array == _blank(array.dtype)).any():
        return array
    if name == "status":
        return np.where(missing, Status.FAILED.value, array)
    return np.where(missing, np.nan, array.astype(np.result_type(array, np.float32)))


def _coordinates(grid: Grid, labels: Labeller) -> Coordinates:
    """Labels such as `checkpoint_trial`, with the dimensions of the axes that change them."""
    distinct = [labels(grid.cells[batch[0]]) for batch in grid.batches]
    which = np.empty(len(grid.cells), int)
    for number, batch in enumerate(grid.batches):
        which[batch] = number
    coordinates: Coordinates = {}
    for name, dim in {name: one[name][0] for one in distinct for name in one}.items():
        rows = [np.asarray(one[name][1]) if name in one else None for one in distinct]
        known = [row for row in rows if row is not None]
        longest = max(known, key=len)
        if all(np.array_equal(row, longest[: row.size if name == dim else None]) for row in known):
            coordinates[name] = (dim,), longest
            continue
        table = np.full((len(rows), longest.size), np.nan)
        for line, row in zip(table, rows, strict=True):
            if row is not None:
                line[: row.size] = row
        values, dims = table[which].reshape(*grid.shape, -1), list(grid.dims)
        for axis in reversed(range(len(dims))):
            first = values.take([0], axis)
            if np.array_equal(values, np.broadcast_to(first, values.shape), equal_nan=True):
                values = first.squeeze(axis)
                del dims[axis]
        coordinates[f"{name}_value" if name == dim else name] = (*dims, dim), values
    return coordinates
