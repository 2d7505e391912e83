"""A learning rule as the filter calls it: the very function that a simulation calls."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from lawgold.experiment import Experiment
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.rules.loading import load, try_out
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.observers.learning.options import NO_RULE, OF_EXPECTATION
from lawgold.observers.learning.records import Learning
from lawgold.parameters.function import OwnFunction


@dataclass(frozen=True)
class Rule:
    given: str | OwnFunction
    held: Mapping[str, object]

    @property
    def name(self) -> str:
        return str(self.given)

    @property
    def learns(self) -> bool:
        return self.given != NO_RULE

    @property
    def settings(self) -> dict[str, object]:
        """Those of an MT learner with this rule."""
        if not self.learns:
            return dict(self.held)
        idle = () if reads_expectation(self.given) else OF_EXPECTATION
        settings = {key: it for key, it in self.held.items() if key.partition(".")[2] not in idle}
        return settings | {"learner.rule": self.given}

    @cached_property
    def learning(self) -> Learning:
        """Compile the rule, and refuse a user's that fails."""
        spec = cast(MT, Experiment().replace(self.settings).learner)
        if isinstance(self.given, OwnFunction):
            try_out(self.given, (True,), spec.decision_noise, spec.neurons, for_kernel=True)
        address = load(self.given).address if self.learns else 0
        return Learning(address, reads_expectation(self.given), float(spec.bias_strength))

    def __reduce__(self) -> tuple[object, ...]:
        """An address means nothing in another process."""
        return Rule, (self.given, self.held)
