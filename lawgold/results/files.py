"""Results as labelled Datasets, and as netCDF files."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.files import atomic, check_exists, check_writable, expanded
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold._support.versions import versions
from lawgold.experiment import Experiment, fingerprint, to_toml
from lawgold.results import netcdf

FORMAT_VERSION = 1

DESCRIPTIONS = {
    "precision": "frozen precision",
    "threshold": "level at 81.6 % correct",
    "status": "whether precision and threshold can be trusted",
    "test_correct": "correct trials in the frozen test",
    "test_accuracy": "proportion correct at a stimulus strength of 1",
    "teacher_accuracy": "the teacher's proportion correct on the training images",
    "test_trials": "trials in the frozen test",
    "training_error_rate": "proportion of errors over all training trials",
    "share_at_bound": "proportion of training trials with the level at a bound",
    "phase_error_rate": "proportion of errors in each phase",
    "phase_share_at_bound": "proportion of each phase with the level at a bound",
    "block_accuracy": "proportion correct between two checkpoints",
    "block_level": "mean level between two checkpoints",
    "level": "the trial's level; higher is easier",
    "side": "the side shown, -1 or +1",
    "duration": "the viewing time, s",
    "choice": "the side chosen, -1 or +1",
    "correct": "the reward: 1 if the choice was correct, else 0",
    "decision": "the decision variable",
    "expected_reward": "the reward that the learner expected",
    "reaction_time": "time until the decision bound, or the whole trial if it timed out, s",
    "timed_out": "1 if the trial ended before the decision bound was reached, else 0",
    "test_reaction_time": "mean reaction time in the frozen test, s",
    "test_timed_out": "trials in the frozen test that ended before the decision bound",
    "spikes": "1 if the neuron fired in the step that starts at this time, else 0",
    "decision_trace": "the decision variable at the end of that step; NaN once the trial is over",
    "time": "time since the trial began, s",
    "weights": "readout weights",
    "preferred_direction": "preferred direction, degrees",
    "baseline": "k0, the rate at zero coherence, spikes/s",
    "preferred_gain": "kp, the gain for preferred motion, spikes/s",
    "null_gain": "kn, the gain for null motion, spikes/s",
    "fano_factor": "variance of a count over its mean",
}


def describe(
    result: xr.Dataset, experiment: Experiment, kind: str, digest: str = "", **tables: Any
) -> xr.Dataset:
    """Label the variables, and attach the experiment and the versions.

    `digest` is the fingerprint, if it was taken when the experiment's files were read.
    """
    for key, variable in result.variables.items():
        name = str(key).removesuffix("_curve")
        if name in DESCRIPTIONS:
            variable.attrs["long_name"] = DESCRIPTIONS[name]
        if name == "precision":
            variable.attrs.setdefault("definition", experiment.learner.precision_means)
        if name == "status":
            variable.attrs["flag_values"] = np.array(list(Status), np.int8)
            variable.attrs["flag_meanings"] = " ".join(status.name.lower() for status in Status)
    if "phase" in result.dims:  # nothing else tells phases of one length apart
        result.coords["phase"] = np.arange(result.sizes["phase"])
    result.attrs.update(
        format_version=FORMAT_VERSION,
        kind=kind,
        experiment=to_toml(experiment, **tables),
        fingerprint=digest or fingerprint(experiment),
        versions=json.dumps(versions()),
    )
    return result


def stack(replicates: Sequence[Variables]) -> dict[str, Any]:
    """The variables of batches of one learner each, joined along `replicate`."""
    return {
        name: (("replicate", *dims), np.concatenate([one[name].values for one in replicates]))
        for name, (dims, _) in replicates[0].items()
    }


def unstack(result: xr.Dataset, replicate: int) -> Variables:
    """One replicate of a run, as `train` returned it. `replicate` is its label."""
    row = result.get_index("replicate").get_loc(replicate)
    return {
        str(name): Variable(tuple(map(str, array.dims[1:])), array.values[row : row + 1])
        for name, array in result.data_vars.items()
        if array.dims[:1] == ("replicate",)
    }


def experiment_of(result: xr.Dataset) -> Experiment:
    """The experiment that a result carries; for a scan, without its axes."""
    if "experiment" not in getattr(result, "attrs", ()):
        raise InputError("this is not a lawgold result: it carries no experiment.")
    values = tomllib.loads(result.attrs["experiment"])
    values.pop("scan", None)
    return Experiment(**values)


def load(path: str | Path) -> xr.Dataset:
    """Read a saved result. No handle stays open.

    Args:
        path: A `.nc` file, or a folder that holds `result.nc`.

    Returns:
        The whole result, in memory.
    """
    path = expanded(path)
    if path.is_dir():
        path /= "result.nc"
    check_exists(path)
    result = netcdf.read(path)
    if "format_version" not in result.attrs:
        raise InputError(f"{path} is not a lawgold result.")
    if (found := result.attrs["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {found}, but this lawgold reads up to "
            f"{FORMAT_VERSION}. Upgrade lawgold."
        )
    return result


def save(result: xr.Dataset, path: str | Path, overwrite: bool = False) -> Path:
    """Write a result to a netCDF file, which appears whole or not at all.

    Args:
        result: What `run`, `scan`, `predict` or an analysis returned.
        path: A name that ends in `.nc`, or a folder for `result.nc`.
        overwrite: Whether to replace a different result.

    Returns:
        The file's path.
    """
    if not isinstance(result, xr.Dataset) or "format_version" not in result.attrs:
        raise InputError("this is not a lawgold result. Save other data with its own to_netcdf.")
    path = expanded(path)
    if path.suffix.lower() != ".nc" or path.is_dir():
        path /= "result.nc"
    check_writable(path.parent)
    with netcdf.LOCK:  # so that of two threads with one path, the second sees the first's file
        if path.exists() and not overwrite:
            saved = load(path)
            same_experiment = saved.attrs.get("fingerprint") == result.attrs.get("fingerprint")
            if same_experiment and saved.equals(result):
                return path
            raise InputError(f"{path} holds a different result. Replace it with overwrite=True.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as partial:
            netcdf.write(result, partial)
    return path
