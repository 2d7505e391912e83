"""What `infer` found, as a dataset that can be saved, loaded and drawn."""

import json
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import xarray as xr

from lawgold._support.status import Status
from lawgold._support.versions import versions
from lawgold.observers.learning.inference import Inference
from lawgold.observers.learning.priors import REPORTED
from lawgold.observers.learning.simulation import BAND, Paths
from lawgold.results.description import FORMAT_VERSION, MEANINGS

T = TypeVar("T")

KIND = "inference"
STATES = {"sensitivity": "sensitivity", "bias": "bias", "history": "history_weight"}
OWN_MEANINGS = {
    "p_choice": "the probability of the choice that was made, given earlier trials only",
    "sensitivity": "SDs of noise for each unit of level, given all fitted trials",
    "bias": "towards the side +1, in SDs of noise, given all fitted trials",
    "history_weight": "towards the previous choice, in SDs of noise, given all fitted trials",
    "simulated_accuracy": "the chance of being right, in simulations of the fitted model",
    "forecast_accuracy": "the chance of being right, given the fitted trials only",
    "evidence": "log evidence, less the best rule's",
    "evidence_error": "standard error of that difference, over the trials",
    "held_out": "loss on held-out trials, nats a trial",
    "held_out_error": "standard error of its difference from the best rule's",
    "ruled_out": "1 if the best rule is reliably better",
    "status": "whether the learning rate can be trusted",
    "block_trials": "the trials in each block of the bands of accuracy",
}


def dataset_of(found: Inference) -> xr.Dataset:
    trials, fitted = found.trials, found.fitted_trials
    series = {name: trials[name] for name in ("level", "side", "choice")}
    series["correct"] = (1 + trials["side"] * trials["choice"]) / 2
    series["session"] = 1 + np.cumsum(trials["new_session"])
    series["p_choice"] = found.p_choice
    for state, name in STATES.items():
        series |= _with_ends(name, *found.states.get(state, np.zeros((3, 0))))
    series |= _accuracies("simulated_accuracy", found.simulated, 0)
    series |= _accuracies("forecast_accuracy", found.paths, fitted)
    size = max(values.size for values in series.values())
    result = xr.Dataset(
        {
            name: ("trial", np.r_[it, np.full(size - it.size, np.nan)])
            for name, it in series.items()
        },
        {"trial": np.arange(1, size + 1)},
    )

    scalars: dict[str, float] = {}
    for name in REPORTED:
        ends = found.intervals.get(name, (np.nan, np.nan))
        scalars |= {name: getattr(found, name), f"{name}_low": ends[0], f"{name}_high": ends[1]}
    scalars |= _with_ends("trials_to_criterion", found.trials_to_criterion, *found.criterion_band)
    result = result.assign(scalars).assign(
        p_not_reached=found.p_not_reached,
        status=np.int8(found.status),
        like_mt=np.nan if found.like_mt is None else float(found.like_mt),
        best_rule=found.rule,
        fitted_trials=fitted,
        block_trials=found.block,
    )
    rules = found.rules.sort_index().astype(float)
    result = result.assign({name: ("rule", rules[name].to_numpy()) for name in rules})
    result = result.assign_coords(rule=rules.index.to_numpy(str))

    meanings = MEANINGS | {name: it.meaning for name, it in REPORTED.items()} | OWN_MEANINGS
    for name in meanings.keys() & result.data_vars.keys():
        result[name].attrs["long_name"] = meanings[name]
    result.status.attrs["flag_values"] = np.array(list(Status), np.int8)
    result.status.attrs["flag_meanings"] = " ".join(status.name.lower() for status in Status)
    return result.assign_attrs(
        format_version=FORMAT_VERSION,
        kind=KIND,
        figure="inference",  # the function of `lg.plot` that `summary` calls
        confidence=found.options.confidence,
        band=BAND,
        criterion=found.options.criterion or np.nan,
        versions=json.dumps(versions()),
    )


def joined(found: Sequence[Inference]) -> xr.Dataset:
    result = xr.concat([dataset_of(one) for one in found], "subject", join="outer")
    return result.assign_coords(subject=[one.label for one in found])


def _with_ends(name: str, *values: T) -> dict[str, T]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _accuracies(name: str, paths: Paths | None, start: int) -> dict[str, np.ndarray]:
    """The ends are those of the proportion correct in the block that holds each trial."""
    if paths is None:
        return _with_ends(name, *np.zeros((3, 0)))
    ends = paths.band()[:, np.arange(paths.accuracy.size) // paths.block]
    return _with_ends(name, *(np.r_[np.full(start, np.nan), it] for it in (paths.accuracy, *ends)))
