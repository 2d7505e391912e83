"""A user's own measures: functions of one learner's run, whose values a scan keeps."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from lawgold._support.digest import digest
from lawgold._support.errors import InputError
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment, to_toml
from lawgold.experiment.grid import Grid
from lawgold.experiment.identity import identity
from lawgold.parameters.record import Record
from lawgold.simulation.scans.plan import Batch

if TYPE_CHECKING:
    import xarray as xr

Measures = Mapping[str, Callable[["xr.Dataset"], object]]
EVERYTHING = {"record.trials": True, "record.weights": True, "record.state": True, "replicates": 1}


def check_measures(measures: Measures, grid: Grid) -> None:
    from lawgold.results.description import meanings

    if not isinstance(measures, Mapping) or not all(map(callable, measures.values())):
        raise InputError('measures should map names to functions, as in {"last": lambda run: ...}.')
    dims = "replicate", "trial", "checkpoint", "block", "phase", "neuron", "test_level"
    for name in measures:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"{name!r} cannot name a measure. Use letters, digits and _.")
        if name.removesuffix("_curve") in (*meanings(), *grid.coordinates, *dims, "failure"):
            raise InputError(f"the result already has {name}. Give the measure another name.")


def measured(
    batch: Batch, train: Callable[[list[Experiment]], Variables], measures: Measures
) -> Variables:
    """Show each measure a whole run, and keep only what the scan records beside its value."""
    import xarray as xr

    from lawgold.results.description import FORMAT_VERSION, stack
    from lawgold.results.labels import labels_of

    experiments = [experiment.replace(EVERYTHING) for experiment in batch.experiments]
    variables = train(experiments)
    record = batch.experiments[0].record
    kept = {name: v for name, v in variables.items() if _recorded(name, v.dims, record)}
    labels = {"replicate": [batch.replicate], **labels_of(experiments[0])}
    values: dict[str, list[Variable]] = {name: [] for name in measures}
    for i, experiment in enumerate(experiments):
        one = {
            name: Variable(dims, (array if len(array) == 1 else array[i : i + 1]).copy())
            for name, (dims, array) in variables.items()
        }
        about = {"format_version": FORMAT_VERSION, "kind": "run", "experiment": to_toml(experiment)}
        about["fingerprint"] = identity(experiment)  # a worker may lack the files that it names
        run = xr.Dataset(stack([one]), labels, about)
        for name, measure in measures.items():
            if name in run.variables:
                raise InputError(f"the result already has {name}. Give the measure another name.")
            values[name].append(_as_variable(name, measure(run)))
    return kept | {
        name: Variable(rows[0].dims, np.stack([row.values for row in rows]))
        for name, rows in values.items()
    }


def _recorded(name: str, dims: tuple[str, ...], record: Record) -> bool:
    if "trial" in dims:
        return record.keeps(name)
    if "neuron" in dims or ("checkpoint" in dims and len(dims) > 1):
        return bool(record.weights)
    return not name.startswith("state_")


def _as_variable(name: str, value: object) -> Variable:
    import xarray as xr

    if np.asarray(value).dtype.kind not in "biuf":
        raise InputError(f"the measure {name} returned {value!r:.60}, but it should give numbers.")
    if isinstance(value, xr.DataArray | xr.Variable):
        labelled = value.squeeze("replicate") if "replicate" in value.dims else value
        return Variable(tuple(map(str, labelled.dims)), labelled.values.astype(float))
    array = np.asarray(value, float).squeeze()
    return Variable(tuple(f"{name}_{axis}" for axis in range(array.ndim)), array)


def measures_digest(measures: Measures) -> str:
    """Changes with a measure's code or with the values that it uses, so none is kept stale."""
    return digest(sorted(measures.items())) if measures else ""
