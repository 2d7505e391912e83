"""A model of an observer: a rule, the parameters that are free, and the filter run with them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lawgold.observers.learning import priors
from lawgold.observers.learning.filter import advance
from lawgold.observers.learning.nodes import node_table
from lawgold.observers.learning.priors import PARAMETERS, Gaussian
from lawgold.observers.learning.records import (
    BIAS,
    EVEN,
    HISTORY,
    LANE_RECORD,
    LANES,
    LEARNED,
    SENSITIVITY,
)
from lawgold.observers.learning.reduction import Reduction
from lawgold.observers.learning.rules import Rule

CHUNK = 4096  # trials at a time, so that memory does not grow with their number
DRIFTING = {"sensitivity": SENSITIVITY, "bias": BIAS, "history": HISTORY}
START_SD = {BIAS: 0.5, HISTORY: 0.3}  # of any observer's
PERSISTENCE = 3000  # trials over which a drift of its bias or history weight fades to 1/e
NO_TRAINER, NO_DRAWS, NO_HISTORY = np.zeros(0), np.zeros((0, 2, LANES)), np.zeros(0, LANE_RECORD)


@dataclass(frozen=True)
class Model:
    """Any observer, or with `is_mt` the MT learner, which neither drifts nor lapses."""

    rule: Rule
    reduction: Reduction
    is_mt: bool = False
    held: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """Those of the free parameters."""
        absent = [*self.held, *(() if self.rule.learns else priors.OF_A_RULE)]
        return [
            name
            for name in (priors.MT | priors.SLACK if self.is_mt else priors.OBSERVER)
            if name not in absent
        ]

    @cached_property
    def default_prior(self) -> Gaussian:
        return priors.default_prior(self.names, self.reduction)

    @cached_property
    def scale(self) -> np.ndarray:
        return self.default_prior.sd

    def values(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """The parameters at points whose last axis follows `names`."""
        return {
            name: PARAMETERS[name].link.back(points[..., k]) for k, name in enumerate(self.names)
        }

    def start(self, points: np.ndarray) -> np.ndarray:
        """The filter's state before the first trial, with a lane for each point."""
        reduction, state = self.reduction, np.zeros(1, LANE_RECORD)
        lanes = state[0]
        lanes["used"] = len(points)
        points = points[np.minimum(np.arange(LANES), len(points) - 1)]
        given: dict[str, float | np.ndarray] = {**dict.fromkeys(PARAMETERS, 0.0), "ceiling": np.inf}
        given |= {**self.held, **self.values(points)}
        if self.is_mt:
            lanes["rates"] = reduction.gains[:, None] * given["learning_rate"]
            lanes["means"][SENSITIVITY] = given["initial_alignment"] * reduction.ceiling
            given["bias_drift"] = given["slack"] * lanes["rates"][BIAS]
            given["ceiling"] = reduction.ceiling
            variances = dict(enumerate(reduction.start_variance))
        else:
            lanes["rates"][:LEARNED] = given["sensitivity_rate"]
            lanes["rates"][EVEN] *= reduction.gains[EVEN] / reduction.gains[SENSITIVITY]
            lanes["rates"][BIAS] = given["bias_rate"]
            lanes["means"][SENSITIVITY] = given["start"]
            variances = {j: sd**2 for j, sd in START_SD.items()}
        lanes["crowding"] = 1 / given["ceiling"] ** 2
        lanes["plateau"] = given["plateau"]
        lanes["kept"] = 1 if self.is_mt else 1 - 1 / PERSISTENCE
        lanes["usual_history"] = lanes["means"][HISTORY] = given["history"]
        lanes["lapse"] = given["lapse"]
        for name, j in DRIFTING.items():
            lanes["drift"][j] = given[f"{name}_drift"] ** 2
            lanes["session_drift"][j] = given[f"{name}_jump"] ** 2
        for j, variance in variances.items():
            lanes["covariance"][j, j] = variance
        return state

    def step(
        self, state: np.ndarray, trials: np.ndarray, history: np.ndarray = NO_HISTORY
    ) -> np.ndarray:
        """`advance` the state over an observer's trials, and give the chances of their choices."""
        return self.run(state, trials, NO_TRAINER, NO_DRAWS, history)[0]

    def run(
        self,
        state: np.ndarray,
        trials: np.ndarray,
        trainer: np.ndarray,
        draws: np.ndarray,
        history: np.ndarray = NO_HISTORY,
    ) -> tuple[np.ndarray, np.ndarray]:
        """`advance`, which gives `p` and `correct`."""
        p, correct = np.empty((trials.size, LANES)), np.empty((len(draws), LANES), bool)
        fixed = self.rule.learning, self.reduction.constants, node_table()
        advance(state, *fixed, trials, trainer, draws, p, correct, history)
        return p, correct

    def follow(self, state: np.ndarray, trials: np.ndarray) -> Iterator[np.ndarray]:
        """The same for any number of trials, chunk by chunk."""
        for chunk in chunks(trials):
            yield self.step(state, chunk)

    def p_choice(self, point: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """The chance of each choice that was made, given the trials before it."""
        state = self.start(point[None])
        return np.concatenate([p[:, 0].copy() for p in self.follow(state, trials)])


def chunks(trials: np.ndarray, size: int = CHUNK) -> list[np.ndarray]:
    return np.split(trials, range(size, len(trials), size))


def around(point: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Points for the lanes: this one, and then one that is each row of `steps` away."""
    return np.vstack([point, point + steps])
