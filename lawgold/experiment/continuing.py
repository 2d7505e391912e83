"""Going on from a saved run, which is the same as adding phases to its experiment."""

from collections.abc import Mapping
from typing import Any

from lawgold.errors import InputError
from lawgold.experiment.experiment import Experiment, check_adjustable
from lawgold.experiment.layers import merge


def continued(saved: Experiment, changes: Mapping[str, Any]) -> Experiment:
    """The saved experiment, followed by its last phase again with `changes`."""
    if "own" in (saved.learner.kind, *(stage.schedule.kind for stage in saved.stages)):
        raise InputError(
            "a run with your own learner or schedule cannot be continued, because its state is "
            "not saved. Put all of the training in one experiment, as phases."
        )
    whole = saved.to_dict()
    last = merge({**whole, "phases": []}, saved.stages[-1].to_dict())
    more = Experiment(**merge(last, changes))
    check_adjustable(saved.learner, more.learner)
    for name in ("seed", "replicates", "evaluation", "record"):
        if getattr(more, name) != getattr(saved, name):
            raise InputError(f"{name} cannot change when a saved run is continued.")
    if not more.compiled and saved.compiled:
        raise InputError("a saved run cannot be continued with your own schedule. Use phases.")
    phases = [stage.to_dict() for stage in (*saved.stages, *more.stages)]
    return Experiment(**{**whole, "name": more.name, "phases": phases})
