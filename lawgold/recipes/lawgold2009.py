"""The effects that Law and Gold (2009) reported, on their coarse and their fine task.

Their numbers depend on recordings that are not public, so no recipe compares with them.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.text import normal_key
from lawgold.experiment import Experiment
from lawgold.recipes.base import Bench, Report, recipe

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

PRESETS = {"coarse": "lawgold2009", "fine": "lawgold2009-fine"}
REPLICATES = 10
TARGETS = (0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
# The means of the default ranges. Cells then differ in their gains alone.
EQUAL_NOISE = {"learner.baseline": (10, 10), "learner.fano_factor": (3, 3)}
NAMES = {
    "coarse": "coarse task",
    "fine": "fine task",
    "coarse-equal-noise": "coarse task, equal noise",
}
STAND_IN = (
    "Law and Gold's cells and sessions are not public, so compare the effects with their paper, "
    "and not the numbers."
)


def _tasks(bench: Bench, changes: Mapping[str, object]) -> dict[str, Experiment]:
    if "task.directions" in map(normal_key, bench.changes):
        raise InputError("this recipe compares two tasks, so task.directions cannot be set.")
    changes = {"replicates": REPLICATES, **changes}
    return {task: lg.preset(name).replace(changes) for task, name in PRESETS.items()}


def _runs(
    bench: Bench, checkpoints: int, trials: bool | list[str] = False
) -> dict[str, "xr.Dataset"]:
    tasks = _tasks(bench, {"record.checkpoints": checkpoints, "record.trials": trials})
    return {task: bench.run(task, experiment) for task, experiment in tasks.items()}


def _named(results: Mapping[str, "xr.Dataset"]) -> dict[str, "xr.Dataset"]:
    """Under the words that a figure shows."""
    return {NAMES[name]: result for name, result in results.items()}


def _table(rows: Mapping[str, Mapping[str, "xr.DataArray"]], label: str = "task") -> "pd.DataFrame":
    """Means and standard errors over replicates, and how many are left out for want of a value."""
    import pandas as pd
    import xarray as xr

    from lawgold.results.cells import mean_and_sem

    frames = {}
    for row, arrays in rows.items():
        columns = {}
        for name, labelled in arrays.items():
            array = labelled.reset_coords(drop=True)
            columns[name], columns[f"{name}_sem"] = xr.apply_ufunc(
                mean_and_sem, array, input_core_dims=[["replicate"]], output_core_dims=[[], []]
            )
            if array.isnull().any():
                columns[f"{name}_missing"] = array.isnull().sum("replicate")
        table = xr.Dataset(columns)
        frames[row] = table.expand_dims({label: [row]}).to_dataframe([label, *table.dims])
    return pd.concat(frames.values())


@recipe("lawgold2009-learning")
def learning(bench: Bench) -> Report:
    """Threshold and lapse over training, and their time constants."""
    import pandas as pd

    runs = _runs(bench, 0, ["level", "correct"])
    curves = {task: lg.learning_curves(run) for task, run in runs.items()}
    estimates, ends = ("time_constant", "initial", "final"), ("", "_low", "_high")
    names = [*(name + end for name in estimates for end in ends), "time_constant_status"]
    fits = {
        task: found[names].isel(phase=-1).to_dataframe()[names] for task, found in curves.items()
    }
    table = pd.concat(fits, names=["task"])
    table["status"] = [lg.Status(status).label for status in table.pop(names[-1])]

    figure = lg.plot.lawgold2009.learning(_named(curves))
    notes = [
        "Trials are pooled over replicates. Blocks without a threshold (×) are not fitted.",
        "_low to _high is a 95 % interval. Unless the status is ok, the fit describes this length "
        "of training alone: another length gives another time constant.",
        STAND_IN,
    ]
    return Report({"learning": figure}, {"time-constants": table}, notes)


@recipe("lawgold2009-weights")
def weights(bench: Bench) -> Report:
    """The learned weights by direction and sensitivity, beside the optimal readout."""
    maps = {task: lg.weight_map(run, at="all") for task, run in _runs(bench, 4).items()}
    rows = {}
    for task, found in maps.items():
        last = found.isel(checkpoint=-1)
        # The weight for a direction, less that for its mirror image, is what tells the sides apart.
        profile = last.weights.mean("sensitivity_rank")
        mirrored = profile.reindex(direction=-profile.direction.values)
        rows[task] = {
            "d_prime": last.d_prime,
            "similarity": last.similarity,
            "peak_direction": (profile - mirrored.values).idxmax("direction"),
        }

    note = (
        "d′ is at coherence 0.128, with the additive part of the decision noise. similarity is the "
        "cosine to the optimal readout. authors is Δm / variance, which ignores correlations and "
        "decision noise."
    )
    figures = {
        "weight-map": lg.plot.weight_map(_named(maps)),
        "weight-profile": lg.plot.lawgold2009.profiles(_named(maps)),
    }
    return Report(figures, {"readouts": _table(rows)}, [note, STAND_IN])


@recipe("lawgold2009-choice-probability")
def choice_probability(bench: Bench) -> Report:
    """Choice probability over training, by the neurons' sensitivity."""
    tasks = _tasks(bench, {"record.checkpoints": 10, "record.trials": False})
    if "learner.cells" not in map(normal_key, bench.changes):
        tasks["coarse-equal-noise"] = tasks["coarse"].replace(EQUAL_NOISE)
    found = {
        name: lg.choice_probability(bench.run(name, experiment), at="all", workers=bench.workers)
        for name, experiment in tasks.items()
    }

    figure = lg.plot.lawgold2009.choices(_named(found))
    rows = {}
    for name, one in found.items():
        groups = one.group_choice_probability
        rows[name] = {"before": groups.isel(checkpoint=0), "after": groups.isel(checkpoint=-1)}
    notes = [
        "Groups are of neurons by their sensitivity on the task, from the most sensitive.",
        "Among cells drawn at random, the most sensitive are the quietest at zero coherence, so "
        "they move the choice little. With equal noise, every cell has the same baseline and Fano "
        "factor.",
        STAND_IN,
    ]
    table = _table(rows, "condition")
    return Report({"choice-probability": figure}, {"choice-probability": table}, notes)


@recipe("lawgold2009-specificity")
def specificity(bench: Bench) -> Report:
    """How much of the learning transfers when the axis of motion turns."""
    runs = _runs(bench, 0)
    found = {task: lg.specificity(run, workers=bench.workers) for task, run in runs.items()}
    rows = {task: {"precision": a.precision, "transfer": a.transfer} for task, a in found.items()}
    note = "transfer is the frozen precision over that on the trained axis."
    figures = {"specificity": lg.plot.specificity(_named(found))}
    return Report(figures, {"specificity": _table(rows)}, [note, STAND_IN])


@recipe("lawgold2009-eighty-five")
def eighty_five(bench: Bench) -> Report:
    """The best training error rate with correlated neurons, against constant stimuli."""
    record = {"checkpoints": 0, "trials": False, "weights": False, "state": False}
    tasks = _tasks(bench, {"record": record, "evaluation.trials_per_level": 500})
    # Changes to the schedule are meant for the staircase.
    others = {k: v for k, v in bench.changes.items() if not normal_key(k).startswith("schedule")}

    constants, staircases, notes = {}, {}, []
    for task, base in tasks.items():
        staircase = base.replace({"schedule": "running-average"})
        scan = bench.scan(task, staircase, {"schedule.target_accuracy": TARGETS})
        constant = replace(bench, changes=others).run(f"{task}-constant-stimuli", base)
        constants[task], staircases[task] = (
            {"error_rate": one.training_error_rate, "precision": one.precision}
            for one in (constant, scan)
        )
        # Replicates of the two have the same cells and the same noise.
        staircases[task]["over_constant"] = scan.precision / constant.precision
        notes.append(f"{task}: {lg.optimum(scan)}")
    figure = lg.plot.lawgold2009.targets(
        _named({task: bench.results[task] for task in tasks}),
        _named({task: bench.results[f"{task}-constant-stimuli"] for task in tasks}),
    )
    notes.append("over_constant is the precision over that after as many constant stimuli.")
    tables = {"staircases": _table(staircases), "constant-stimuli": _table(constants)}
    return Report({"eighty-five": figure}, tables, notes)
