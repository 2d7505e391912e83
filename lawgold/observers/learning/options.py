"""How to infer. It imports nothing heavy, so that the command line refuses bad options at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from lawgold._support.checks import checked, checked_workers
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_key, normal_word, percentage
from lawgold.experiment import Experiment
from lawgold.learners.mt.rules.built_in import RULES
from lawgold.learners.mt.rules.parameters import argument_order, as_rule
from lawgold.parameters.function import OwnFunction

GivenRule: TypeAlias = str | Callable[..., object] | OwnFunction

NO_RULE, ALL_RULES = "none", "all"
MOST_FORECAST = 1_000_000  # trials
OF_EXPECTATION = ("initial_expectation", "expectation_warmup", "expectation_window")
OF_LEARNER = (
    *("neurons", "copies", "cells", "tuning_width", "baseline", "preferred_gain"),
    *("null_suppression", "fano_factor", "decision_noise", "weight_norm", "bias_control"),
    *("initial_alignment", *OF_EXPECTATION),
)
# The MT parameters that the likelihood knows, and that can therefore be held at any value.
HOLDABLE = (
    *(f"learner.{name}" for name in OF_LEARNER),
    *("task.directions", "task.duration", "task.rewards"),
)
NOT_HELD = {
    "learner.learning_rate": "is what infer estimates",
    "learner.rule": "is given as `rule`",
}


@dataclass(frozen=True)
class Options:
    """The arguments of `infer` that do not concern the table, checked and in their own types."""

    rules: tuple[str | OwnFunction, ...]  # empty if none was asked for
    held: dict[str, object]
    train: int | float | None
    forecast: int
    criterion: float | None
    block: int | None
    confidence: float
    seed: int
    workers: int | None

    @classmethod
    def of(
        cls,
        rule: GivenRule | Sequence[GivenRule] | None,
        held: Mapping[str, object] | None,
        train: float | str | None,
        forecast: int | None,
        criterion: float | None,
        block: int | None,
        confidence: float,
        seed: int,
        workers: int | None,
    ) -> "Options":
        return cls(
            rules=checked_rules(rule),
            held=_held({} if held is None else held),
            train=None if train is None else _train(train),
            forecast=checked("forecast", forecast or 0, int, ge=0, le=MOST_FORECAST),
            criterion=None
            if criterion is None
            else checked("criterion", criterion, float, gt=0.5, lt=1),
            block=None if block is None else checked("block", block, int, ge=10),
            confidence=checked("confidence", confidence, float, ge=0.5, lt=1),
            seed=checked("seed", seed, int, ge=0),
            workers=checked_workers(workers),
        )

    def fitted(self, trials: int) -> int:
        """How many of a subject's trials are fitted."""
        if isinstance(self.train, float):
            return int(self.train * trials + 1e-9)
        return min(self.train or trials, trials)


def checked_rules(given: GivenRule | Sequence[GivenRule] | None) -> tuple[str | OwnFunction, ...]:
    rules: list[str | OwnFunction] = []
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    for rule in listed:
        if callable(rule) or isinstance(rule, OwnFunction):
            rules.append(_scalar(as_rule(rule)))
            continue
        for name in map(normal_word, str(rule).split(",")):
            if name not in (known := [*RULES, NO_RULE, ALL_RULES]):
                raise InputError(f"there is no rule {name}. {nearest(name, known)}")
            rules += RULES if name == ALL_RULES else [name]
    rules = list(dict.fromkeys(rules))
    names = [str(rule) for rule in rules]
    for rule, name in zip(rules, names, strict=True):
        if names.count(name) > 1 or (name == NO_RULE and rule != NO_RULE):
            raise InputError(f"two different rules are named {name}. Rename your function.")
    return tuple(rules)


def _scalar(rule: str | OwnFunction) -> str | OwnFunction:
    if isinstance(rule, str):
        return rule
    if rule.function is None:
        raise InputError(f"the rule {rule} is known only from a file. Give the function as `rule`.")
    if len(argument_order(rule.function)) > 2:
        raise InputError(
            f"the rule {rule} takes weights and responses, so a few numbers cannot sum it up, "
            "and infer has no likelihood for it. Compare it with the observer by lg.match."
        )
    return rule


def _held(given: Mapping[str, object]) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise InputError('set should be a dict, as in set={"learner.decision_noise": 4}.')
    held = {normal_key(key): value for key, value in given.items()}
    for key in held:
        if key in NOT_HELD:
            raise InputError(f"{key} {NOT_HELD[key]}, and cannot be set.")
        if key not in HOLDABLE:
            endings = [known for known in HOLDABLE if known.endswith(f".{key}")]
            hint = nearest(key, endings) if endings else f"It knows {', '.join(HOLDABLE)}."
            raise InputError(f"the likelihood of infer has no {key}. {hint}")
    task = Experiment().replace(held).task
    if len(task.directions) > 2:
        raise InputError(
            f"infer is for two choices, but task.directions has {len(task.directions)}."
        )
    if len(task.durations) > 1:
        raise InputError("task.duration lists several times. Give each trial's in a column.")
    if not all(task.stakes(2)):
        raise InputError("infer needs task.rewards above 0, to tell a reward from an error.")
    return held


def _train(given: float | str) -> int | float:
    """A number of trials, or a share of them."""
    if isinstance(given, str) and (share := percentage(given)) is not None:
        return checked("train", share, float, gt=0, le=1)
    value = checked("train", given, float, gt=0)
    return value if value <= 1 else checked("train", value, int)
