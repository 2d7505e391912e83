"""A user's rule as plain Python, with a message for each way in which it can fail."""

import math
import reprlib
import traceback
from collections.abc import Callable, Iterable
from itertools import product
from typing import NoReturn

import numpy as np

from lawgold._support.errors import InputError, nearest
from lawgold.learners.mt.rules.parameters import argument_order
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial

LARGEST = float(np.finfo(np.float32).max)  # of a per-synapse change


class CheckedRule:
    """Called as `call_rule` says. The rule sees copies, since a kernel's arrays do not last."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self.name, self.function, self.order = name, function, argument_order(function)
        self.per_synapse = len(self.order) > 2

    def __call__(
        self,
        trial: RuleTrial,
        memory: np.ndarray,
        weights: np.ndarray | None = None,
        scale: float = 1.0,
        responses: np.ndarray | None = None,
    ) -> float:
        if not math.isfinite(trial.decision):  # the learner has diverged, which training reports
            return 0.0
        if weights is None or responses is None:
            return self._number(trial, self._answer(trial, memory))
        with np.errstate(all="ignore"):
            arrays = weights * np.float32(scale), responses.copy()
        for array in arrays:
            array.flags.writeable = False
        responses[:] = self._changes(trial, self._answer(trial, memory, *arrays), responses.size)
        return 1.0

    def _answer(self, trial: RuleTrial, memory: np.ndarray, *arrays: np.ndarray) -> object:
        kept = memory.copy()
        arguments = trial, kept, *arrays
        try:
            with np.errstate(all="ignore"):
                answer = self.function(*[arguments[k] for k in self.order])
        except Exception as error:
            raise InputError(self._explain(trial, error)) from error
        if not np.isfinite(kept).all():
            self._refuse(trial, "put NaN or infinity in its memory", _about_nan(trial))
        memory[:] = kept
        return answer

    def _number(self, trial: RuleTrial, answer: object) -> float:
        if not isinstance(answer, float):
            values = _numbers(answer)
            if values is None or values.ndim:
                advice = "It should return one number, g."
                if values is not None:
                    advice += " To return one for each neuron, take weights and responses too."
                self._refuse(trial, f"returned {_shown(answer)}", advice)
            answer = float(values)
        if not math.isfinite(answer):
            self._refuse(trial, f"returned {_shown(answer)}", _about_nan(trial))
        return answer

    def _changes(self, trial: RuleTrial, answer: object, neurons: int) -> np.ndarray:
        values = _numbers(answer)
        if values is None or not (values.shape == (neurons,) or np.array_equal(values, 0)):
            advice = f"It takes weights, so it should return {neurons:,} numbers, one for each."
            self._refuse(trial, f"returned {_shown(answer)}", advice)
        if not np.abs(values).max() <= LARGEST:
            self._refuse(trial, "returned NaN or infinity for some neurons", _about_nan(trial))
        return values

    def _refuse(self, trial: RuleTrial, fault: str, advice: str) -> NoReturn:
        raise InputError(f"the rule {self.name} {fault}, {_when(trial)}. {advice}".strip())

    def _explain(self, trial: RuleTrial, error: Exception) -> str:
        text, advice = str(error).rstrip("."), ""
        if isinstance(error, AttributeError) and isinstance(error.obj, RuleTrial):
            advice = nearest(str(error.name), RuleTrial._fields)
        elif isinstance(error, IndexError) and f"size {MEMORY}" in text:
            advice = f"Its memory holds {MEMORY} numbers."
        elif "read-only" in text:
            advice = "It should leave weights and responses as they are, and return the change."
        frames = traceback.extract_tb(error.__traceback__)
        place = f" in line {frames[1].lineno}" if len(frames) > 1 else ""
        raised = f"{type(error).__name__} ({text})" if text else type(error).__name__
        return f"the rule {self.name} raised {raised}{place}, {_when(trial)}. {advice}".strip()


def rehearse(
    rule: Callable[..., float],
    per_synapse: bool,
    feedbacks: Iterable[bool] = (True,),
    noise: float = 8.0,
    neurons: int = 100,
) -> np.ndarray:
    """A rule's answers to a typical trial of each kind. It takes what a `CheckedRule` does."""
    rng, memory, answers = np.random.default_rng(0), np.zeros(MEMORY), []
    for feedback, choice, right in product(feedbacks, (1, -1), (1, -1)):
        trial = RuleTrial(
            choice=choice,
            answer=choice * right,
            feedback=feedback,
            told=choice * right * feedback,
            reward=float(right > 0) if feedback else math.nan,
            expected_reward=0.75,
            decision=choice * rng.uniform(5, 10),
            pooled=choice * rng.uniform(5, 10),
            decision_noise=noise,
            level=0.25,
            condition=0,
        )
        if per_synapse:
            weights = rng.normal(0, 0.002, neurons).astype(np.float32)
            responses = rng.gamma(2, 5, neurons).astype(np.float32)
            answers.append(rule(trial, memory, weights, 1.0, responses) * responses)
        else:
            answers.append(np.array([rule(trial, memory)]))
    return np.array(answers)


def _numbers(answer: object) -> np.ndarray | None:
    try:
        values = np.asarray(answer)
    except ValueError:  # ragged
        return None
    return values if values.dtype.kind in "biuf" else None


def _shown(answer: object) -> str:
    if isinstance(answer, np.ndarray) and answer.ndim:
        return f"an array of {answer.dtype} with the shape {answer.shape}"
    if isinstance(answer, float):
        return "NaN" if math.isnan(answer) else f"{answer:g}"
    return reprlib.repr(answer)


def _when(trial: RuleTrial) -> str:
    outcome = f"the reward {trial.reward:g}" if trial.feedback else "no feedback"
    return f"on a trial with the choice {trial.choice:+d} and {outcome}"


def _about_nan(trial: RuleTrial) -> str:
    return "" if trial.feedback else "The reward is then NaN, so test trial.feedback first."
