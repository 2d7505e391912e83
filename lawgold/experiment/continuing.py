"""Going on from a saved run, which is the same as adding phases to its experiment."""

from collections.abc import Mapping
from typing import Any

from lawgold._support.errors import InputError
from lawgold.experiment.experiment import Experiment, check_adjustable
from lawgold.experiment.layers import merge

NOT_SAVED = (
    "your own {0} cannot go on from a saved run, because its state is not saved. "
    "Put all of its training in one experiment, as phases."
)


def continued(saved: Experiment, changes: Mapping[str, Any]) -> Experiment:
    """The saved experiment, followed by its last phase again with `changes`."""
    if saved.learner.kind == "own":
        raise InputError(NOT_SAVED.format("learner"))
    whole = saved.to_dict()
    last = merge({**whole, "phases": []}, saved.stages[-1].to_dict())
    more = Experiment(**merge(last, changes))
    check_adjustable(saved.learner, more.learner)
    for name in ("seed", "replicates", "evaluation", "record"):
        if getattr(more, name) != getattr(saved, name):
            raise InputError(f"{name} cannot change when a saved run is continued.")
    phases = [stage.to_dict() for stage in (*saved.stages, *more.stages)]
    for phase, stage in zip(phases[len(saved.stages) :], more.stages, strict=True):
        if stage.schedule.kind == "own":
            phase["schedule"] = stage.schedule  # which holds the user's object
    result = Experiment(**{**whole, "name": more.name, "phases": phases})
    first = result.stages[len(saved.stages)]
    if first.continues and first.schedule.kind == "own":
        raise InputError(NOT_SAVED.format("schedule"))
    return result
