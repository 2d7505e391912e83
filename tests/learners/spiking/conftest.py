import pytest

import lawgold as lg


@pytest.fixture(scope="session")
def small():
    """An experiment of a few hundred steps, with changes."""
    base = lg.Experiment(
        trials=12,
        learner={"kind": "spiking", "neurons": 60, "time_step": 0.002, "learning_rate": 1e-4},
        task={"duration": 0.15},
        evaluation={"levels": 2, "min_level": 0.1, "trials_per_level": 3},
    )
    return lambda changes=None: base.replace(changes or {})
