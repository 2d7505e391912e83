"""What a result says about itself: each variable's meaning, its experiment, and its tables."""

import base64
import json
import tomllib
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.inputs import DataSet, InputFile
from lawgold._support.status import Status
from lawgold._support.variables import BY_CONDITION, Labels, Variables
from lawgold._support.versions import versions
from lawgold.experiment import Experiment, to_toml
from lawgold.experiment.files import with_files
from lawgold.experiment.format_1 import upgrade
from lawgold.experiment.grid import Grid
from lawgold.experiment.identity import identity, origin
from lawgold.experiment.reading import split_axes
from lawgold.learners.parameters import Learner
from lawgold.parameters.base import Values
from lawgold.results import format_1

FORMAT_VERSION = 3
DESCRIBING = "format_version", "kind", "experiment", "fingerprint", "inputs"  # attributes

Description = tuple[tuple[str, object], ...]

# Each kind of learner declares its further variables.
MEANINGS = {
    "precision": "frozen precision",
    "threshold": "level at 81.6 % correct; with M choices, at 63.2 % of the way from 1/M to 1",
    "status": "whether precision and threshold can be trusted",
    "training_error_rate": "proportion of errors over all training trials",
    "share_at_bound": "proportion of training trials with the level at a bound",
    "phase_error_rate": "proportion of errors in each phase",
    "phase_share_at_bound": "proportion of each phase with the level at a bound",
    "condition_share": "proportion of each phase's trials that were of the condition",
    "block_accuracy": "proportion correct between two checkpoints",
    "block_level": "mean level between two checkpoints",
    "level": "the trial's level; higher is easier",
    "trial_condition": "the trial's condition, as an index into those of the whole experiment",
    "side": "the side shown, -1 or +1",
    "answer": "the correct choice, as an index from 0",
    "duration": "the viewing time, s",
    "choice": "the side chosen, -1 or +1; with more than two choices, an index from 0",
    "correct": "1 if the choice was correct, else 0",
    "reward": "the reward that was given; NaN without feedback",
    "decision": "the decision variable",
    "weights": "readout weights",
    "pool_weights": "readout weights, in those of a scan's cells that have pools",
    "origin": "a digest of this learner's parameters, which shows up results that were joined",
}


def meanings() -> dict[str, str]:
    """Those of every variable that a result can have."""
    return MEANINGS | {
        n: text for cls in Learner.kinds.values() for n, text in cls.variables.items()
    }


def stack(replicates: Sequence[Variables]) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
    """The variables of batches of one learner each, joined along `replicate`."""
    return {
        name: (("replicate", *dims), np.concatenate([one[name].values for one in replicates]))
        for name, (dims, _) in replicates[0].items()
    }


def dataset(
    replicates: Sequence[Variables], labels: Labels, experiment: Experiment, kind: str, digest: str
) -> xr.Dataset:
    """The result of one experiment. `digest` is its fingerprint."""
    origins = ("replicate",), np.full(len(replicates), origin(identity(experiment)))
    result = xr.Dataset(stack(replicates) | {"origin": origins}, labels)
    if "state_noise_trials" in result:
        result["state_checksum"] = "replicate", checksums(result)
    return describe(result, experiment, kind, digest)


def checksums(result: xr.Dataset) -> np.ndarray:
    """For each replicate, a checksum of its weights and its neurons, which shows a later edit."""
    sums = [0] * result.sizes["replicate"]
    for name in sorted(meanings().keys() & set(map(str, result.data_vars))):
        if result.variables[name].dims in (
            ("replicate", "neuron"),
            ("replicate", "pool", "neuron"),
        ):
            rows = np.ascontiguousarray(result[name].values)
            sums = [zlib.crc32(row.data, before) for row, before in zip(rows, sums, strict=True)]
    return np.array(sums, np.int64)


def describe(result: xr.Dataset, source: Experiment | Grid, kind: str, digest: str) -> xr.Dataset:
    """Label the variables, and attach the experiment, its tables and the versions."""
    cells = source.cells if isinstance(source, Grid) else [source]
    definitions = {cell.learner.kind: cell.learner.precision_means for cell in cells}
    definition = cells[0].learner.precision_means
    if len(set(definitions.values())) > 1:
        definition = "; ".join(f"{kind}: {text}" for kind, text in definitions.items())
    known = meanings()
    for key, variable in result.variables.items():
        name = str(key).removesuffix("_curve").removesuffix(BY_CONDITION)
        if name in known:
            variable.attrs["long_name"] = known[name]
        if name == "precision":
            variable.attrs["definition"] = definition
        if name == "status":
            variable.attrs["flag_values"] = np.array(list(Status), np.int8)
            variable.attrs["flag_meanings"] = " ".join(status.name.lower() for status in Status)
    result.attrs.update(
        format_version=FORMAT_VERSION,
        kind=kind,
        experiment=source.toml if isinstance(source, Grid) else to_toml(source),
        fingerprint=digest,
        versions=json.dumps(versions()),
    )
    if files := source.files():
        result.attrs["inputs"] = _packed(files)
    return result


def experiment_of(result: xr.Dataset) -> Experiment:
    """The experiment that a result carries, with the tables that it read.

    Args:
        result: A run, a scan, a prediction or an analysis.

    Returns:
        The experiment. For a scan it has the values that were selected, and no other axis.
    """
    return experiment_and_grid(result)[0]


def experiment_and_grid(result: xr.Dataset) -> tuple[Experiment, Grid | None]:
    values, axes = _values_and_axes(result)
    if not axes:
        return Experiment(**values), None
    grid = Grid(values, axes, saved=True)
    chosen = [dim for dim in grid.dims if dim in result.coords and not result[dim].ndim]
    return grid.at({dim: result[dim].item() for dim in chosen}), grid


def description_of(result: xr.Dataset) -> Description:
    """The attributes that give its experiment, as a key for what is worked out from that."""
    return tuple((name, result.attrs[name]) for name in DESCRIBING if name in result.attrs)


def grid_of(result: xr.Dataset) -> Grid | None:
    """The grid of a scan or a prediction, even if some of its cells were selected."""
    values, axes = _values_and_axes(result)
    return Grid(values, axes, saved=True) if axes else None


def experiment_files(result: xr.Dataset) -> dict[str, bytes]:
    """`experiment.toml` and the tables beside it, by their places in a folder."""
    files = _unpacked(result.attrs.get("inputs", "{}"))
    tables = {place: file.contents for place, file in files.items() if file.at_hand}
    return {"experiment.toml": result.attrs["experiment"].encode(), **tables}


def check_is_result(result: object) -> None:
    if not {"experiment", "kind", "format_version"} <= set(getattr(result, "attrs", ())):
        raise InputError("this is not a lawgold result: it carries no experiment.")


def _values_and_axes(result: xr.Dataset) -> tuple[Values, Values]:
    check_is_result(result)
    text = result.attrs["experiment"]
    table = tomllib.loads(text)
    files = _unpacked(result.attrs.get("inputs", "{}"))
    if result.attrs["format_version"] == 1:
        files = format_1.changed_files(table, result.attrs["fingerprint"]) | files
    values, axes = split_axes(with_files(table, lambda _, name: files.get(str(name), name)))
    upgrade(text, values, axes)
    return values, axes


def _packed(files: Iterable[InputFile]) -> str:
    packed = {}
    for file in files:
        packed[file.saved_as] = {"digest": file.digest, "path": str(file.path)}
        if file.at_hand:
            contents = base64.b64encode(zlib.compress(file.contents, level=1))
            packed[file.saved_as]["contents"] = contents.decode()
    return json.dumps(packed)


@lru_cache(maxsize=2)  # every panel of a figure asks
def _unpacked(text: str) -> dict[str, InputFile]:
    files: dict[str, InputFile] = {}
    for place, about in json.loads(text).items():
        path = Path(about["path"])
        if "contents" in about:
            files[place] = InputFile(path, zlib.decompress(base64.b64decode(about["contents"])))
        else:
            cls = DataSet if place == about["path"] else InputFile
            files[place] = cls(path, digest=about["digest"])
    return files
