"""Parameters, presets, and TOML in and out. Nothing here imports a heavy library."""

# Importing a module makes its kinds of learner and schedule available.
from lawgold.experiment import mt  # isort: skip
from lawgold.experiment import baselines, own, schedules, spiking
from lawgold.experiment.experiment import Experiment, Phase, Stage
from lawgold.experiment.parts import Learner, Scale, Schedule, Source
from lawgold.experiment.reading import fingerprint, preset, read_experiment, to_toml
from lawgold.experiment.tables import Evaluation, Record, Task

__all__ = [
    "Evaluation", "Experiment", "Learner", "Phase", "Record", "Scale", "Schedule", "Source",
    "Stage", "Task", "baselines", "fingerprint", "mt", "own", "preset", "read_experiment",
    "schedules", "spiking", "to_toml",
]  # fmt: skip
