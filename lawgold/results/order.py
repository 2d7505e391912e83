"""What a result or an analysis must be before it is read, whatever the user did to it."""

import tomllib
from collections.abc import Hashable

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold.experiment.axes import read_axes

# The dimensions that are not scanned axes, in the order in which variables have them.
INNER = (
    *("replicate", "checkpoint", "phase", "curve", "readout", "rotation", "group"),
    *("block", "lapse_block", "condition", "intervention", "trial", "test_level", "signed_level"),
    *("shown", "chosen", "pool"),
    *("recorded_trial", "recorded_neuron", "time", "neuron", "direction", "sensitivity_rank"),
)
JOINED = "A join keeps the first result's experiment alone, so pass each result by itself."


def in_order(result: xr.Dataset) -> xr.Dataset:
    """A result with any sorting or transposing undone. Its scanned axes stay as they are.

    It may be any selection, but not an empty one, an average, or a join of several results.
    """
    if not isinstance(result, xr.Dataset):
        raise InputError(f"this is a {type(result).__name__}, and not a lawgold result.")
    for dim, size in result.sizes.items():
        if size == 0:
            raise InputError(f"this selection of the result holds no {dim}.")
        labels = _labels(result, dim)
        if labels and not _rises(labels[0]):
            if len(set(zip(*labels, strict=True))) < size:
                raise InputError(f"this result holds the same {dim} twice. {JOINED}")
            order = np.lexsort(labels[::-1])
            if dim in INNER and labels[0].dtype.kind in "if" and (np.diff(order) < 0).any():
                result = result.isel({dim: order})
    if "experiment" in result.attrs:
        _check_described(result)
    axes = [dim for dim in _leading(result) if dim not in INNER or "key" in result[dim].attrs]
    inner = [dim for dim in INNER if dim not in axes]  # an intervention's direction may be scanned
    states = sorted(str(dim) for dim in result.dims if str(dim).startswith("state_"))
    return result.transpose(*axes, *inner, *states, ..., missing_dims="ignore")


def need(result: xr.Dataset, name: str, *dims: str) -> None:
    """Refuse a result that lacks a variable, or of which these dimensions were selected away."""
    if name not in result:
        raise InputError(f"this needs {name}, which the result does not hold.")
    if lost := [dim for dim in dims if dim not in result[name].dims]:
        raise InputError(f"this needs the dimension {lost[0]} of {name}: select with a list.")


def block_starts(result: xr.Dataset) -> np.ndarray:
    """The trials done before each block, which only an unbroken series of blocks tells."""
    need(result, "block_end", "block")
    ends = result.block_end.values
    stops = np.ravel(result.get("checkpoint_trial", ends))
    if not np.isin(stops[(stops > 0) & (stops < ends[-1])], ends).all():
        raise InputError("this needs every block from the first trial on, and some are left out.")
    return np.r_[0, ends[:-1]].astype(int)


def _labels(result: xr.Dataset, dim: Hashable) -> list[np.ndarray]:
    """The coordinates that tell the steps of a dimension apart, the most significant first."""
    names = f"{dim}_phase", f"{dim}_trial", f"{dim}_end", f"{dim}_value", dim
    found = [result[name] for name in names if name in result.coords]
    if any(labels.dims != (dim,) for labels in found):  # each cell of a scan has its own
        return []
    return [labels.values for labels in found]


def _rises(labels: np.ndarray) -> bool:
    """The usual case, which must be quick even for a hundred million trials."""
    return labels.dtype.kind in "if" and bool((labels[1:] > labels[:-1]).all())


def _leading(result: xr.Dataset) -> tuple[Hashable, ...]:
    """The dimensions of the main values."""
    return next((result[name].dims for name in ("precision", "status") if name in result), ())


def _check_described(result: xr.Dataset) -> None:
    """Refuse a result whose learners are no longer those of the experiment that it carries."""
    pooled = "replicates" in result.attrs  # an analysis that pooled the trials itself
    if "replicate" not in result.coords and not pooled:
        raise InputError(
            "this result has lost its replicates, as an average over them does. Pass it with "
            "them: the mean is taken for you."
        )
    origin = result.get("origin", xr.DataArray(0))
    if "replicate" in origin.dims and (origin.max("replicate") > origin.min("replicate")).any():
        raise InputError(f"these replicates are of different experiments. {JOINED}")
    keyed = {labels.attrs.get("key"): labels for labels in result.coords.values()}
    known = set(INNER)
    for axis in read_axes(tomllib.loads(result.attrs["experiment"]).get("scan", {})):
        if (labels := keyed.get(axis.keys[0])) is None:
            raise InputError(
                f"this result has lost its axis {axis.key}, as an average over it does. Select "
                "from it with .sel()."
            )
        if not np.isin(labels, axis.labels(0)).all():
            raise InputError(f"{labels.name} has values that this scan did not train. {JOINED}")
        known.update(map(str, labels.dims))
    if foreign := [dim for dim in _leading(result) if dim not in known]:
        raise InputError(f"{foreign[0]} is not an axis of this result's experiment. {JOINED}")
