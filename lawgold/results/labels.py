"""The coordinates of a run's result."""

import numpy as np

from lawgold._support.variables import Labels
from lawgold.experiment import Experiment


def labels_of(experiment: Experiment) -> Labels:
    """The labels of what training returns. Variables list their dimensions in this order."""
    tested: list[int] = []
    phases: list[int] = []
    blocks: list[int] = []
    done = 0
    for number, stage in enumerate(experiment.stages):
        stops = experiment.record.stops(stage.trials)
        tested += [done + stop for stop in stops]
        blocks += [done + stop for stop in stops if stop]
        phases += [number] * len(stops)
        done += stage.trials
    labels: Labels = {
        "checkpoint_trial": ("checkpoint", np.array(tested)),
        "checkpoint_phase": ("checkpoint", np.array(phases)),
        "block_end": ("block", np.array(blocks)),
        "phase": ("phase", np.arange(len(experiment.stages))),
        "phase_trials": ("phase", np.array([stage.trials for stage in experiment.stages])),
    }
    if names := experiment.condition_names:
        labels["condition"] = "condition", np.array(names)
    if experiment.record.trials:
        labels["trial"] = "trial", np.arange(1, done + 1)
    return labels | experiment.learner.labels(experiment.outline)
