"""What the trials of a step teach. The learner's own rule is called at each quadrature point."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import add
from types import FunctionType, SimpleNamespace
from typing import NamedTuple, cast

import numpy as np
from scipy.special import erfc, exprel

from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.rules.built_in import AVERAGING, RULES
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial
from lawgold.theory.meanfield.decisions import Nodes
from lawgold.theory.meanfield.expectation import EXPECTATIONS, WindowFit
from lawgold.trial.records import side_of

# A rule branches only on the choice and the feedback. With this for `math`, the rest of what it
# is told may be arrays.
ARRAY_MATH = SimpleNamespace(erfc=erfc, sqrt=np.sqrt)
UNTOLD = RuleTrial(*[math.nan] * len(RuleTrial._fields))  # type: ignore[arg-type]


class Lesson(NamedTuple):
    """The trials of one condition that have feedback."""

    nodes: Nodes
    chances: np.ndarray  # (rewarded or not, *nodes), as shares of all the step's trials
    stakes: tuple[float, ...]


class Rule:
    """The rule of a batch of learners, with the reward that they expect and what they remember."""

    def __init__(self, spec: MT, unit: np.ndarray) -> None:
        self.spec, self.name, self.seen = spec, "", 0.0
        self.expectation = EXPECTATIONS.get(spec.expectation, WindowFit)(spec, unit)
        self.empty = np.zeros((MEMORY, unit.size))

    def take_on(self, name: str) -> None:
        """A phase's rule. Its memory holds running averages, each on its way to a goal."""
        if name != self.name:
            plain = RULES[name]
            self.function = FunctionType(plain.__code__, plain.__globals__ | {"math": ARRAY_MATH})
            self.name, self.expects = name, reads_expectation(name)
            self.memory = self.goal = self.empty

    def credit(self, trials: int, taught: float, lessons: Sequence[Lesson]) -> list[np.ndarray]:
        """Take in a step, of whose trials the share `taught` has feedback.

        Gives each lesson's part in E[g], E[g′] and E[g²], as (learner, 3, level, stimulus).
        """
        warming_up = self.seen + trials * taught / 2 < self.spec.expectation_warmup
        if self.expects:
            counts = [self.expectation.count(one.nodes.confidence, one.chances) for one in lessons]
            self.expectation.update(trials * taught, reduce(add, counts) / taught)
            self.seen += trials * taught

        rate = AVERAGING * taught
        memory = self.goal + (self.memory - self.goal) * exprel(-rate * (trials - 1))  # its mean
        parts = [self.apply(one, memory, warming_up) for one in lessons]
        moments, changes = zip(*parts, strict=True)
        self.goal = memory + sum(changes) / rate
        self.memory = self.goal + (self.memory - self.goal) * (1 - rate) ** trials
        return list(moments)

    def apply(
        self, lesson: Lesson, memory: np.ndarray, warming_up: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """A lesson's part in the moments of g, and in one trial's mean change to the memory."""
        nodes, chances, stakes = lesson
        expected: Sequence[np.ndarray] = [np.full((1, 2), self.spec.initial_expectation)] * 2
        if self.expects and not warming_up:
            expected = self.expectation.chances(nodes.confidence)
        g, after = np.empty(chances.shape), np.empty((2, 2, *memory.shape))
        after[:] = memory
        for rewarded, choice in product((0, 1), (0, 1)):
            side = side_of(choice)
            trial = UNTOLD._replace(
                choice=side,
                feedback=True,
                told=side if rewarded else -side,
                reward=stakes[choice] * rewarded,
                expected_reward=stakes[choice] * expected[rewarded][:, choice],
                pooled=cast(float, nodes.pooled),
                decision_noise=cast(float, nodes.noise),
            )
            own = after[rewarded, choice, ..., None, None, None]
            g[rewarded, :, choice] = self.function(trial, own)
        weighted = chances * g  # as (rewarded, learner, choice, level, stimulus, node)
        moments = [
            np.einsum("rlcxsn,rlcxsn->lxs", chances, g),
            np.einsum("rlcxsn,lcxsn->lxs", weighted, nodes.scores),
            np.einsum("rlcxsn,rlcxsn->lxs", weighted, g),
        ]
        change = np.einsum("rcml,rlc->ml", after - memory, np.einsum("rlcxsn->rlc", chances))
        return np.array(moments).swapaxes(0, 1), change
