"""Reading the cells of a scan or a prediction, or of a selection from one."""

import math
import tomllib
from collections.abc import Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from lawgold._support.errors import InputError, nearest

if TYPE_CHECKING:
    import xarray as xr

MOST_PREDICTED = 200  # cells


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


def label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def where(result: "xr.Dataset", steps: Mapping[str, Any]) -> str:
    """A place in the grid, such as `neurons=2400, window=20`."""
    return ", ".join(f"{dim}={label(result[dim].values[i])}" for dim, i in steps.items())


def theory_for(result: "xr.Dataset") -> tuple["xr.Dataset | None", str]:
    """The prediction to set beside a simulation unasked, and in words what it leaves out."""
    if result.attrs.get("kind") not in ("run", "scan") or "experiment" not in result.attrs:
        return None, ""
    axes = tomllib.loads(result.attrs["experiment"]).get("scan", {})
    if math.prod(map(len, axes.values())) > MOST_PREDICTED:
        return None, f"Beyond {MOST_PREDICTED} cells, ask for it with lawgold predict."
    from lawgold.theory.meanfield import prediction_for

    return prediction_for(result)
