"""A learning rule as the filter calls it: the very function that a simulation calls."""

from collections.abc import Mapping
from typing import NamedTuple, Self, cast

from lawgold.experiment import Experiment
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.rules.loading import load, try_out
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.observers.learning.options import NO_RULE, OF_EXPECTATION
from lawgold.observers.learning.records import Learning
from lawgold.parameters.function import OwnFunction


class Rule(NamedTuple):
    name: str
    learning: Learning
    settings: dict[str, object]  # of an MT learner with this rule

    @classmethod
    def of(cls, rule: str | OwnFunction, held: Mapping[str, object]) -> Self:
        if rule == NO_RULE:
            spec = cast(MT, Experiment().replace(held).learner)
            return cls(NO_RULE, Learning(0, False, float(spec.bias_strength)), {})
        expects = reads_expectation(rule)
        idle = () if expects else OF_EXPECTATION
        settings = {key: it for key, it in held.items() if key.partition(".")[2] not in idle}
        settings["learner.rule"] = rule
        spec = cast(MT, Experiment().replace(settings).learner)
        if isinstance(rule, OwnFunction):
            try_out(rule, (True,), spec.decision_noise, spec.neurons, for_kernel=True)
        return cls(
            str(rule), Learning(load(rule).address, expects, float(spec.bias_strength)), settings
        )

    @property
    def learns(self) -> bool:
        return self.name != NO_RULE
