"""Reading the cells of a scan or a prediction, or of a selection from one."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from lawgold._support.errors import InputError, nearest
from lawgold._support.text import printable

if TYPE_CHECKING:
    import xarray as xr

CONFIDENCE = 0.95


def axes_of(result: "xr.Dataset") -> list[str]:
    """The scanned dimensions."""
    if "precision" not in getattr(result, "data_vars", ()):
        raise InputError("this is not the result of a scan: it has no precision.")
    return [str(dim) for dim in result.precision.dims if dim not in ("replicate", "condition")]


def is_prediction(result: "xr.Dataset") -> bool:
    return result.attrs.get("kind") == "prediction"


def learner_values(result: "xr.Dataset") -> list[str]:
    """The variables of which each learner has one value, or one in each condition."""
    dims = set(result.precision.dims) - {"condition"}
    return [
        str(k) for k, array in result.data_vars.items() if {*array.dims} - {"condition"} == dims
    ]


def check_variable(result: "xr.Dataset", name: str) -> None:
    """Refuse a name that is not a number of which each learner has one."""
    known = [key for key in learner_values(result) if is_numeric(result[key])]
    if name not in known:
        raise InputError(f"{name} is not a number that each learner has. {nearest(name, known)}")


def mixed_axes(result: "xr.Dataset") -> list[str]:
    """The axes along which precision changes its meaning, because the kind of learner changes."""
    if "; " not in result.precision.attrs.get("definition", ""):
        return []
    keys = "learner", "learner.kind"
    return [dim for dim in axes_of(result) if result[dim].attrs.get("key") in keys]


def target_axis(result: "xr.Dataset") -> str | None:
    """The dimension along which the target accuracy changes, if just one does."""
    dims = [dim for dim in axes_of(result) if targets_along(result, dim)]
    return dims[0] if len(dims) == 1 else None


def targets_along(result: "xr.Dataset", dim: str) -> list[np.ndarray]:
    """The coordinates along `dim` that are target accuracies."""
    return [
        labels.values
        for name, labels in result.coords.items()
        if labels.dims == (dim,) and str(labels.attrs.get("key", name)).endswith("target_accuracy")
    ]


def by_replicate(array: "xr.DataArray", *dims: str) -> np.ndarray:
    """Values as (*dims, replicate), with one replicate if there is no such dimension."""
    if "replicate" not in array.dims:
        return array.transpose(*dims).values[..., None]
    return array.transpose(*dims, "replicate").values


def mean_and_sem(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the last axis, from the values that exist. Callers say how many do not."""
    known = np.isfinite(values)
    count = known.sum(-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(known, values, 0).sum(-1) / count
        squares = (np.where(known, values - mean[..., None], 0) ** 2).sum(-1)
        return mean, np.sqrt(squares / (count * (count - 1.0)))


def mean_and_margin(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the last axis, and half the width of its 95 % t interval."""
    from scipy.special import stdtrit

    mean, sem = mean_and_sem(values)
    return mean, sem * stdtrit(np.isfinite(values).sum(-1) - 1, (1 + CONFIDENCE) / 2)


def is_numeric(labels: "xr.DataArray") -> bool:
    return labels.dtype.kind in "if"


def is_log_spaced(values: np.ndarray) -> bool:
    """Whether an axis's steps are more even in their ratios than in their differences."""
    values = np.sort(values)
    if values.size < 3 or values[0] <= 0:
        return False
    differences, ratios = np.diff(values), np.diff(np.log(values))
    return bool(ratios.std() / ratios.mean() < differences.std() / differences.mean())


def label(value: object) -> str:
    """A value on an axis, as text that is safe in a terminal and in a figure."""
    return f"{value:g}" if isinstance(value, float) else printable(str(value))


def named(place: Mapping[Hashable, object]) -> str:
    """A place in the grid, such as `neurons=2400, window=20`."""
    return ", ".join(f"{dim}={label(value)}" for dim, value in place.items())


def where(result: "xr.Dataset", steps: Mapping[str, int]) -> str:
    """The name of the place that is so many steps along each axis."""
    return named({dim: result[dim].values[step] for dim, step in steps.items()})
