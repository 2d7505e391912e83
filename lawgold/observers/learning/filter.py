"""The probability of each choice, given the trials before it.

The decision variable is y = state·features + noise, in units of the noise's SD. The state is
hidden, so the filter keeps its mean and covariance. Each trial adds drift, predicts the choice,
and then applies the learning rule at three values of y that stand for all that agree with it.
"""

import math

import numpy as np

from lawgold._numerics.compiled import inline, kernel, vector_kernel
from lawgold.learners.mt.rules.built_in import AVERAGING
from lawgold.learners.mt.rules.calling import call_rule
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial
from lawgold.observers.learning.expectation import expect
from lawgold.observers.learning.nodes import (
    CHANCE,
    FIRST_NODE,
    FIRST_WEIGHT,
    NODES,
    between,
    chance_above_zero,
    locate,
)
from lawgold.observers.learning.records import (
    BIAS,
    EVEN,
    HISTORY,
    LANES,
    LEARNED,
    SENSITIVITY,
    STATES,
    Constants,
    Learning,
)
from lawgold.observers.learning.trainer import pick_sides

RUNAWAY = 1e8
LEAST_SQUARES = 0.25  # one update never more than doubles the weights


@kernel
def advance(
    state: np.ndarray,
    rule: Learning,
    fixed: Constants,
    table: np.ndarray,
    trials: np.ndarray,
    trainer: np.ndarray,
    draws: np.ndarray,
    p: np.ndarray,
    correct: np.ndarray,
    history: np.ndarray,
) -> None:
    """Take in these trials, and fill `p`, as (trial, lane), with the chance of each one's choice.

    Given `draws`, uniform values as (trial, 2, lane), each lane has sides from the `trainer` and
    makes its own choices. `p` is then the chance of being right, and `correct` is filled too.
    `history` is empty, or takes the state after each trial.
    """
    lanes = state[0]
    for t in range(trials.size):
        trial = trials[t]
        if draws.size:
            pick_sides(lanes, trainer, draws[t, 0])
            _predict(lanes, trial, fixed, rule.bias_control)
            _choose(lanes, trial, fixed, table, draws[t, 1], p[t], correct[t])
            _condition(lanes, table)
        else:
            lanes.side[:] = trial.side
            _predict(lanes, trial, fixed, rule.bias_control)
            lanes.choice[:], lanes.reward[:] = trial.choice, trial.reward
            _condition(lanes, table)
            for i in range(LANES):
                p[t, i] = lanes.chance[i]
        if rule.expects and not math.isnan(trial.reward):
            expect(lanes, fixed)
        if rule.address:
            _apply(rule.address, lanes, trial, fixed)
            _merge(lanes)
        _learn(lanes)
        if history.size:
            history[t] = lanes


@vector_kernel
def _predict(lanes: np.record, trial: np.record, fixed: Constants, bias_control: float) -> None:
    level, duration, fresh = trial.level * trial.duration, trial.duration, 1.0 * trial.new_session
    control = bias_control * fixed.decision_noise / fixed.unit
    for i in range(LANES):
        lanes.features[SENSITIVITY, i] = lanes.side[i] * level
        lanes.features[BIAS, i] = duration + fixed.coupling * level
        lanes.features[EVEN, i] = level
        lanes.features[HISTORY, i] = lanes.choice[i] * (1 - fresh)
        pooled, variance = 0.0, 1.0
        progress = max(lanes.means[SENSITIVITY, i], 0.0) / fixed.takeoff
        slowness = 1 / (1 + progress * progress)
        lanes.speed[i] = speed = 1 - lanes.plateau[i] * slowness
        lanes.speeding[i] = 2 * lanes.plateau[i] * slowness * slowness * progress / fixed.takeoff
        for j in range(STATES):
            drift = lanes.drift[j, i] + fresh * lanes.session_drift[j, i]
            lanes.covariance[j, j, i] += drift * speed * speed if j == SENSITIVITY else drift
        for j in range(STATES):
            shared = 0.0
            for k in range(STATES):
                shared += lanes.covariance[max(j, k), min(j, k), i] * lanes.features[k, i]
            lanes.gain[j, i] = shared
            pooled += lanes.means[j, i] * lanes.features[j, i]
            variance += shared * lanes.features[j, i]
        # A lane whose parameters make it run away guesses from then on, and troubles no rule.
        sound = (abs(pooled) < RUNAWAY) & (variance > 0) & (variance < RUNAWAY)
        pooled, variance = (pooled, variance) if sound else (0.0, 1.0)
        lanes.lapse[i] = lanes.lapse[i] if sound else 1.0
        precision = 1 / variance
        for j in range(STATES):
            lanes.gain[j, i] *= precision
        lanes.pooled[i], lanes.sd[i] = pooled, math.sqrt(variance)
        lanes.centre[i] = pooled - control * lanes.mean_choice[i]


@vector_kernel
def _choose(
    lanes: np.record,
    trial: np.record,
    fixed: Constants,
    table: np.ndarray,
    draws: np.ndarray,
    accuracy: np.ndarray,
    correct: np.ndarray,
) -> None:
    """Simulate the choices. `accuracy` takes in the side that was not shown, to be less noisy."""
    for i in range(LANES):
        side, sd, lapse = lanes.side[i], lanes.sd[i], lanes.lapse[i]
        margin = side * lanes.centre[i]
        signal = lanes.means[SENSITIVITY, i] * trial.level * trial.duration
        shown = _with_lapses(chance_above_zero(table, margin / sd), lapse)
        other = _with_lapses(chance_above_zero(table, (2 * signal - margin) / sd), lapse)
        accuracy[i] = other + lanes.side_chance[i] * (shown - other)
        correct[i] = draws[i] < shown
        lanes.choice[i] = side if correct[i] else -side
        amount = fixed.right_reward if side > 0 else fixed.left_reward
        lanes.reward[i] = math.nan if math.isnan(trial.reward) else amount * correct[i]


@vector_kernel
def _condition(lanes: np.record, table: np.ndarray) -> None:
    """The chance of the choice, and the nodes for y that go with it. A lapse teaches nothing."""
    for i in range(int(lanes.used[0])):
        row, share = locate(lanes.choice[i] * lanes.centre[i] / lanes.sd[i])
        lanes.chance[i] = _with_lapses(between(table, row, CHANCE, share), lanes.lapse[i])
        attended, sd = 1 - lanes.lapse[i] / 2 / lanes.chance[i], lanes.choice[i] * lanes.sd[i]
        for n in range(NODES):
            lanes.departure[n, i] = sd * between(table, row, FIRST_NODE + n, share)
            lanes.weight[n, i] = attended * between(table, row, FIRST_WEIGHT + n, share)


@inline
def _with_lapses(chance: float, lapse: float) -> float:
    return lapse / 2 + (1 - lapse) * chance


@vector_kernel
def _apply(address: int, lanes: np.record, trial: np.record, fixed: Constants) -> None:
    feedback, noise = not math.isnan(trial.reward), fixed.decision_noise / fixed.unit
    level, condition = trial.level * fixed.coherence, int(trial.condition)
    for i in range(int(lanes.used[0])):
        choice = 1 if lanes.choice[i] > 0 else -1
        told = choice if lanes.reward[i] > 0 else -choice
        for n in range(NODES):
            departure = lanes.departure[n, i]
            pooled = lanes.pooled[i] + departure * (1 - (noise / lanes.sd[i]) ** 2)
            seen = RuleTrial(
                choice=choice,
                answer=1 if lanes.side[i] > 0 else -1,
                feedback=feedback,
                told=told if feedback else 0,
                reward=lanes.reward[i],
                expected_reward=lanes.expected[n, i] if feedback else math.nan,
                decision=fixed.unit * (lanes.centre[i] + departure),
                pooled=fixed.unit * pooled,
                decision_noise=fixed.decision_noise,
                level=level,
                condition=condition,
            )
            memory = lanes.memory[n, i * MEMORY : (i + 1) * MEMORY]
            lanes.g[n, i] = call_rule(address, seen, (memory,))


@vector_kernel
def _learn(lanes: np.record) -> None:
    """Match the mean and the covariance of the state after the choice and its update."""
    for i in range(LANES):
        variance = lanes.sd[i] * lanes.sd[i]
        attended = y = yy = g = gg = gy = 0.0  # moments; y is measured from its centre
        for n in range(NODES):
            weight, departure, credit = lanes.weight[n, i], lanes.departure[n, i], lanes.g[n, i]
            attended += weight
            y += weight * departure
            yy += weight * departure * departure
            g += weight * credit
            gg += weight * credit * credit
            gy += weight * credit * departure
        y_change = yy - y * y - attended * variance  # in y's variance, by what the choice says
        g_variance, g_with_y = gg - g * g, gy - g * y

        # The update, and then the rescaling of the weights to their norm, which sets the ceiling.
        rate, length = lanes.rates[SENSITIVITY, i], 0.0
        for j in range(LEARNED):
            speed = 1.0 if j == BIAS else lanes.speed[i]
            lanes.push[j, i] = speed * lanes.rates[j, i] * lanes.features[j, i]
            length += lanes.push[j, i] * lanes.features[j, i]
        crowding = lanes.speed[i] * rate * lanes.crowding[i]
        along = g * lanes.pooled[i] + gy * (1 - 1 / variance)
        scale = 1 / math.sqrt(max(1 + crowding * (2 * along + gg * length), LEAST_SQUARES))
        for j in range(LEARNED):
            mean, feature = lanes.means[j, i], lanes.features[j, i]
            lanes.means[j, i] = scale * (mean + lanes.gain[j, i] * y + lanes.push[j, i] * g)
            lanes.push[j, i] -= crowding * lanes.pooled[i] * mean
            lanes.scale[j, i] = scale - crowding * g * mean * feature
        lanes.scale[SENSITIVITY, i] += lanes.speeding[i] * rate * g * lanes.features[SENSITIVITY, i]

        # Biases come and go.
        kept, usual = lanes.kept[i], lanes.usual_history[i]
        lanes.means[BIAS, i] *= kept
        lanes.scale[BIAS, i] *= kept
        history = lanes.means[HISTORY, i] + lanes.gain[HISTORY, i] * y
        lanes.means[HISTORY, i] = usual + kept * (history - usual)
        lanes.push[HISTORY, i], lanes.scale[HISTORY, i] = 0.0, kept

        for j in range(STATES):
            gain, push = lanes.gain[j, i], lanes.push[j, i]
            with_y, with_g = gain * y_change + push * g_with_y, gain * g_with_y + push * g_variance
            for k in range(STATES):
                if k <= j:
                    change = with_y * lanes.gain[k, i] + with_g * lanes.push[k, i]
                    both = lanes.scale[j, i] * lanes.scale[k, i]
                    lanes.covariance[j, k, i] = both * (lanes.covariance[j, k, i] + change)
            lanes.passed_on[j, i] = with_y / variance
        lanes.surprise[i], lanes.information[i] = y / variance, -y_change / (variance * variance)
        lanes.mean_choice[i] += AVERAGING * (lanes.choice[i] - lanes.mean_choice[i])


@vector_kernel
def _merge(lanes: np.record) -> None:
    """Each node has changed its own copy of the rule's memory. Go on from their mean."""
    differ = False
    for k in range(LANES * MEMORY):
        for n in range(1, NODES):
            differ |= lanes.memory[n, k] != lanes.memory[0, k]
    for k in range(LANES * MEMORY if differ else 0):
        first = mean = lanes.memory[0, k]
        for n in range(1, NODES):
            mean += lanes.weight[n, k // MEMORY] * (lanes.memory[n, k] - first)
        for n in range(NODES):
            lanes.memory[n, k] = mean
