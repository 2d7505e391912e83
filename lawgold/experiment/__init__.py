"""Whole experiments: presets, TOML, grids and identity. Nothing here imports a heavy library."""

from lawgold.experiment.experiment import Experiment
from lawgold.experiment.identity import fingerprint
from lawgold.experiment.reading import preset, read_experiment, to_toml
from lawgold.experiment.stages import Condition, Phase, Stage, Track

__all__ = [
    "Condition",
    "Experiment",
    "Phase",
    "Stage",
    "Track",
    "fingerprint",
    "preset",
    "read_experiment",
    "to_toml",
]
