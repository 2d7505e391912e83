"""Going on from a saved run, which is the same as adding phases to its experiment."""

from collections.abc import Mapping

from lawgold._support.errors import InputError
from lawgold.experiment.experiment import ACROSS_PHASES, Described, Experiment, as_values
from lawgold.experiment.files import pinned
from lawgold.experiment.heeding import check_heeded, check_reaches
from lawgold.experiment.layers import leaves, merge
from lawgold.experiment.stages import check_adjustable
from lawgold.parameters.function import check_at_hand, check_same_functions
from lawgold.parameters.kinds import Kind


def planned(experiment: Described, saved: Experiment | None = None) -> Experiment:
    """The whole of what a run would carry out, after any `saved` one, with its files as of now."""
    given = pinned(as_values(experiment))
    whole = continued(saved, given) if saved else Experiment(**given).resolved()
    check_heeded([whole])
    for stage in whole.stages[len(saved.stages) if saved else 0 :]:
        check_at_hand(stage.learner)
    whole.learner.check_length(whole.total_trials)
    return whole


def continued(saved: Experiment, changes: Mapping[str, object]) -> Experiment:
    """The saved experiment, followed by its last phase again with `changes`."""
    check_saves_state(saved.learner)
    more = last_phase(saved).replace(changes)
    check_adjustable(saved.learner, more.learner)
    check_same_functions(saved.stages[-1].learner, more.learner)
    if not more.phases and not any(key.startswith("conditions") for key in changes):
        check_reaches(more.given(), dict(leaves(merge({}, changes))))
    for name in ACROSS_PHASES:
        if name != "name" and getattr(more, name) != getattr(saved, name):
            raise InputError(f"{name} cannot change when a saved run is continued.")
    phases = [stage.spelt_out() for stage in (*saved.stages, *more.stages)]
    # The same data may be in a new place.
    moved = {name: value for name, value in vars(more.learner).items() if value in more.files()}
    whole = saved.replace(
        {"name": more.name, "learner": moved, "phases": phases, "interventions": []}
    )
    if (first := whole.stages[len(saved.stages)]).continues:
        for track in first.tracks:
            check_saves_state(track.schedule)
    return whole


def last_phase(experiment: Experiment) -> Experiment:
    """An experiment of that phase alone, after its interventions."""
    return experiment.replace(
        experiment.stages[-1].spelt_out() | {"phases": [], "interventions": []}
    )


def check_saves_state(kind: Kind) -> None:
    if not kind.saves_state:
        raise InputError(
            f"your own {kind.table} cannot go on from a saved run, because its state is not "
            "saved. Put all of its training in one experiment, as phases."
        )
