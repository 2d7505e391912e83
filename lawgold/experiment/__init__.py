"""Whole experiments: presets, TOML, grids and identity. Nothing here imports a heavy library."""

# Importing a module makes its kinds of learner and schedule available.
import lawgold.learners.mt.parameters  # isort: skip
import lawgold.learners.baselines
import lawgold.learners.spiking.parameters
import lawgold.parameters.own
import lawgold.schedules.parameters  # noqa: F401
from lawgold.experiment.experiment import Experiment, Phase, Stage
from lawgold.experiment.reading import fingerprint, preset, read_experiment, to_toml
from lawgold.parameters.kinds import Learner, Scale, Schedule, Source
from lawgold.parameters.protocol import Evaluation, Record, Task

__all__ = [
    "Evaluation", "Experiment", "Learner", "Phase", "Record", "Scale", "Schedule", "Source",
    "Stage", "Task", "fingerprint", "preset", "read_experiment", "to_toml",
]  # fmt: skip
