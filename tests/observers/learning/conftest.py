import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr


@pytest.fixture
def observer():
    """A table of a probit observer, whose sensitivity goes in a line from `start` to `end`."""

    def make(trials=1500, start=0.0, end=3.0, bias=0.0, lapse=0.0, levels=(0.25, 0.5, 1), seed=0):
        rng = np.random.default_rng(seed)
        level, side = rng.choice(levels, trials), rng.choice([-1, 1], trials)
        p = ndtr(np.linspace(start, end, trials) * level * side + bias)
        choice = np.where(rng.random(trials) < lapse / 2 + (1 - lapse) * p, 1, -1)
        return pd.DataFrame({"level": level, "side": side, "choice": choice})

    return make
