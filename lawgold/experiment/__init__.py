"""Whole experiments: presets, TOML, grids and identity. Nothing here imports a heavy library."""

from lawgold.experiment.experiment import Experiment, Phase, Stage
from lawgold.experiment.identity import fingerprint
from lawgold.experiment.reading import preset, read_experiment, to_toml

__all__ = ["Experiment", "Phase", "Stage", "fingerprint", "preset", "read_experiment", "to_toml"]
