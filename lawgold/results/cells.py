"""Reading the cells of a scan or a prediction, or of a selection from one."""

from collections.abc import Hashable, Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from lawgold._support.errors import InputError, nearest
from lawgold._support.text import printable

if TYPE_CHECKING:
    import xarray as xr


def axes_of(result: "xr.Dataset") -> list[str]:
    """The scanned dimensions."""
    if "precision" not in getattr(result, "data_vars", ()):
        raise InputError("this is not the result of a scan: it has no precision.")
    return [str(dim) for dim in result.precision.dims if dim != "replicate"]


def check_variable(result: "xr.Dataset", name: str) -> None:
    """Refuse a name that is not a number of which each learner has one."""
    known = [
        str(key)
        for key, array in result.data_vars.items()
        if array.dims == result.precision.dims and array.dtype.kind in "if"
    ]
    if name not in known:
        raise InputError(f"{name} is not a number that each learner has. {nearest(name, known)}")


def target_axis(result: "xr.Dataset") -> str | None:
    """The dimension along which the target accuracy changes, if just one does."""
    dims = [dim for dim in axes_of(result) if _targets(result, dim)]
    return dims[0] if len(dims) == 1 else None


def _targets(result: "xr.Dataset", dim: str) -> dict[str, "xr.DataArray"]:
    """The coordinates along `dim` that are target accuracies, by their keys."""
    along = (labels for labels in result.coords.values() if labels.dims == (dim,))
    keyed = {str(labels.attrs.get("key", labels.name)): labels for labels in along}
    return {key: labels for key, labels in keyed.items() if key.endswith("target_accuracy")}


def targets_along(result: "xr.Dataset", dim: str) -> np.ndarray | None:
    """The target at each step of `dim`, if it sets one, and each step has its own."""
    found = [labels.values for labels in _targets(result, dim).values()]
    if not found or found[0].dtype.kind not in "if" or np.unique(found[0]).size < found[0].size:
        return None
    return found[0] if all(np.array_equal(found[0], other) for other in found) else None


def achieved(result: "xr.Dataset", dim: str) -> "xr.DataArray":
    """The training error rate; if `dim` sets one phase's target, then that phase's."""
    keys = list(_targets(result, dim))
    if len(keys) == 1 and keys[0].startswith("phases.") and "phase_error_rate" in result:
        return result.phase_error_rate.isel(phase=int(keys[0].split(".")[1]), drop=True)
    return result.training_error_rate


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


def t_quantile(p: float, freedom: Any) -> Any:
    """Student's t by Fisher's series, which spares loading SciPy: within 1 % from 4 degrees up.

    >>> round(t_quantile(0.975, 9), 3)
    2.262
    """
    z = NormalDist().inv_cdf(p)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def is_numeric(labels: "xr.DataArray") -> bool:
    return labels.dtype.kind in "if"


def label(value: object) -> str:
    """A value on an axis, as text that is safe in a terminal and in a figure."""
    return f"{value:g}" if isinstance(value, float) else printable(str(value))


def named(place: Mapping[Hashable, object]) -> str:
    """A place in the grid, such as `neurons=2400, window=20`."""
    return ", ".join(f"{dim}={label(value)}" for dim, value in place.items())


def where(result: "xr.Dataset", steps: Mapping[str, int]) -> str:
    """The name of the place that is so many steps along each axis."""
    return named({dim: result[dim].values[step] for dim, step in steps.items()})
