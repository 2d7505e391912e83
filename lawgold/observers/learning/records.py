"""What the filter works on.

`LANES` sets of parameters run side by side, in the processor's vector lanes. They are the finite
differences of a fit, or the paths of a simulation. All that they change is in one record, so that
the compiler can see that no two arrays overlap.
"""

from typing import NamedTuple

import numpy as np

from lawgold.learners.mt.rules.record import MEMORY
from lawgold.observers.learning.nodes import NODES

LANES = 16
# The state. EVEN is a bias in proportion to the level, and HISTORY weighs the previous choice.
SENSITIVITY, BIAS, EVEN, HISTORY = range(4)
STATES, LEARNED = 4, 3
# The expectation's window is kept in PARTS, as sums at these slopes, and one over the errors.
SLOPES = (0.0, 0.5, 1.0, 2.0, 4.0)
PARTS, ERRORS, SUMS = 8, len(SLOPES), len(SLOPES) + 1
TRACES = 4  # of past sides and choices, which a simulated trainer goes by

_TRIAL_FIELDS = [
    ("level", "f8"),
    ("duration", "f8"),  # as a multiple of the usual one
    ("reward", "f8"),  # what `choice` earned; NaN without feedback
    ("condition", "i4"),
    ("side", "i1"),  # 0 if it is unknown, at level 0
    ("choice", "i1"),
    ("new_session", "?"),
]
TRIAL = np.dtype((np.record, np.dtype(_TRIAL_FIELDS, align=True)))


def _record(**shapes: tuple[int, ...]) -> np.dtype:
    """Fields with a last axis of lanes, and the rule's memory, with a lane's slots together."""
    fields = [(name, "f8", (*shape, LANES)) for name, shape in shapes.items()]
    return np.dtype((np.record, [*fields, ("memory", "f8", (NODES, LANES * MEMORY))]))


LANE_RECORD = _record(
    # The parameters. Drift is a variance.
    rates=(LEARNED,),
    crowding=(),  # 1 / ceiling²
    plateau=(),  # the share of the sensitivity's rate that is missing at chance, and of its drift
    drift=(STATES,),
    session_drift=(STATES,),
    lapse=(),
    used=(),  # how many lanes are, from the first; the others skip what does not vectorise
    kept=(),  # the share of the bias, and of the history weight's departure, that outlasts a trial
    usual_history=(),
    # What is known so far.
    means=(STATES,),
    covariance=(STATES, STATES),  # only the lower triangle is kept
    recent=(PARTS + 1, SUMS),  # from the part that is being filled to the one that is leaving
    between=(SUMS,),  # the total of the others
    feedbacks=(),
    mean_choice=(),
    side=(),
    choice=(),
    traces=(TRACES,),
    # Scratch space for one trial.
    features=(STATES,),
    gain=(STATES,),  # the covariance of the state with y, over y's variance
    push=(STATES,),  # the update for g = 1
    scale=(STATES,),
    side_chance=(),
    speed=(),  # the share of the sensitivity's rate that is at work
    speeding=(),  # its slope in the sensitivity
    pooled=(),
    centre=(),
    sd=(),
    chance=(),  # of the choice
    departure=(NODES,),  # of y from its centre
    weight=(NODES,),
    window=(SUMS,),
    expected=(NODES,),
    g=(NODES,),
    reward=(),
    # For the smoother: how the choice changed what the next state owes to y, and y's own moments.
    passed_on=(STATES,),
    surprise=(),
    information=(),
)


class Constants(NamedTuple):
    """What the filter takes from the MT model's fixed parameters and from the task."""

    unit: float  # the SD of all the noise in y
    decision_noise: float
    coupling: float  # how the bias's feature grows with the level
    coherence: float  # at level 1
    warmup: int
    initial_expectation: float
    window: int
    takeoff: float  # the sensitivity at which half of a plateau's missing rate is made up
    left_reward: float
    right_reward: float


class Learning(NamedTuple):
    """What the filter knows of a rule."""

    address: int  # for `call_rule`; 0 for no rule
    expects: bool  # whether it may read the expected reward
    bias_control: float


def pick_lanes(states: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """New states made of these lanes, which are counted through all of `states`."""
    old, new = (
        np.divmod(chosen.reshape(-1, LANES), LANES),
        np.empty(chosen.size // LANES, LANE_RECORD),
    )
    for name in LANE_RECORD.names or ():
        slots = MEMORY if name == "memory" else 1
        values = states[name].reshape(states.size, -1, LANES, slots)[old[0], :, old[1]]
        new[name] = values.swapaxes(1, 2).reshape(new[name].shape)
    return new
