"""One cell of a scan, as the run that it equals."""

import tomllib

import xarray as xr

from lawgold._support.errors import InputError
from lawgold.experiment import to_toml
from lawgold.experiment.grid import Grid
from lawgold.results.files import experiment_of
from lawgold.simulation.running import coordinates

# What a cell keeps even if it has no value there.
ALWAYS = ("precision", "threshold", "precision_curve", "threshold_curve")


def as_run(result: xr.Dataset) -> xr.Dataset:
    """A cell with its own experiment, and not padded to fit the others. A run stays as it is."""
    experiment_of(result)  # refuses what is no result
    if "replicate" not in result.dims:
        result = result.expand_dims("replicate")
    values = tomllib.loads(result.attrs["experiment"])
    if not (axes := values.pop("scan", None)):
        return result
    grid, place = Grid(values, axes), []
    for dim in grid.dims:
        labels = grid.coordinates[dim][1]
        if dim in result.dims or dim not in result.coords:
            raise InputError(
                f"this takes one cell of a scan, as in result.sel({dim}={labels[0]!r})."
            )
        place.append(labels.index(result[dim].item()))
    experiment = grid.cells[grid.places.index(tuple(place))]
    labels = coordinates(experiment)
    sizes = {dim: len(own) for dim, own in labels.values()} | {"neuron": experiment.learner.size}
    kept = {dim: slice(size) for dim, size in sizes.items()}
    result = result.drop_vars(grid.coordinates, errors="ignore").isel(kept, missing_dims="ignore")
    # Beside an axis named `level`, each trial's is `trial_level`.
    result = result.rename({f"trial_{d}": d for d in grid.dims if f"trial_{d}" in result})
    foreign = [n for n, v in result.data_vars.items() if n not in ALWAYS and v.isnull().all()]
    whole = {n: v for n, v in labels.items() if result.sizes.get(v[0]) == len(v[1])}
    kind = "run" if result.attrs["kind"] == "scan" else result.attrs["kind"]
    result = result.drop_vars(foreign).assign_coords(whole)
    return result.assign_attrs(experiment=to_toml(experiment), kind=kind)
