"""A user's own learner, as parameters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from lawgold._support.errors import InputError
from lawgold.learners.parameters import PsychometricLearner
from lawgold.parameters.base import Values
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.fields import field
from lawgold.parameters.own import RECORDS, Own, optional_method
from lawgold.parameters.scale import ENDS, Scale, Steps
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold.learners.batch import LearnerBatch, Setup


class OwnLearner(Own, PsychometricLearner):
    """An object with `respond(level, side, rng)` and `learn(correct)`."""

    methods: ClassVar = {
        "respond": (("level", "side", "rng"), ("trial", "rng")),
        "learn": (("correct",), RECORDS),
    }

    kind: Literal["own"] = "own"
    levels: tuple[str, Steps, float, float, float] = field(
        ("level", "logit", 0.001, 0.999, 0.9), "Its `scale`."
    )

    @classmethod
    def _describe(cls, instance: object) -> Values:
        scale = getattr(instance, "scale", None)  # which may be a parameter of another kind
        if not isinstance(scale, Scale):
            return super()._describe(instance)
        low, high, start = scale.min_level, scale.max_level, scale.start_level
        if low is None or high is None or start is None or not low <= start <= high or low == high:
            raise InputError(f"learner.scale needs min_level ≤ start_level ≤ max_level: {scale}.")
        if scale.steps not in ENDS:
            raise InputError(f"learner.scale has steps {scale.steps!r}. Use linear, log or logit.")
        for level in (low, high):
            scale.check("a bound of learner.scale", level, moves=True)
        return {**super()._describe(instance), "levels": scale}

    @property
    def title(self) -> str:
        return self.name

    @property
    def scale(self) -> Scale:
        return Scale(*self.levels)

    def why_no_oracle(self, choices: int) -> str | None:
        return "it has no method accuracy(level)" if self._lacks("accuracy") else None

    def check_design(self, task: Task, feedback: Feedback) -> None:
        super().check_design(task, feedback)
        if self._instance is None:  # one that was read from a file has no object to ask
            return
        if task.directions != Task().directions and self._lacks("begin"):
            raise InputError(f"{self.name} would ignore [task]: it has no method begin(task).")
        told_once = isinstance(task.duration, float) and not self._lacks("begin")
        if task.duration != Task().duration and not (told_once or self.wants("respond")):
            raise self.ignores_duration()
        if set(task.stakes(2)) != {1} and not self.wants("learn"):
            raise InputError(
                f"{self.name} would ignore task.rewards. To receive them, write its method as "
                "learn(trial, outcome), and read outcome.reward."
            )

    def ignores_duration(self) -> InputError:
        return InputError(
            f"{self.name} would ignore the viewing times. To receive each trial's, write its "
            "method as respond(trial, rng), and read trial.duration."
        )

    def _lacks(self, method: str) -> bool:
        return self._instance is not None and not optional_method(self._instance, method)

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.own.learner import OwnBatch

        return OwnBatch(specs, setup)
