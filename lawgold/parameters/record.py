"""The table `[record]`."""

from typing import ClassVar, Literal, get_args

from lawgold.parameters.base import Parameters
from lawgold.parameters.fields import Affects, field

TrialVariable = Literal[
    "level", "side", "duration", "choice", "correct", "reward", "decision", "expected_reward"
]


class Record(Parameters):
    """What is kept. It never changes what happens."""

    table: ClassVar[str] = "record"

    checkpoints: int = field(
        20,
        "Frozen tests in each phase, besides the one at its start. With 0, only its end is tested.",
        affects=Affects.RECORD,
        ge=0,
        le=10_000,
    )
    trials: bool | tuple[TrialVariable, ...] | None = field(
        None,
        "Keep every trial: true, false, or a list of variables. True in a run, false in a scan.",
        affects=Affects.RECORD,
    )
    weights: bool | None = field(
        None,
        "Keep the weights at each checkpoint. True in a run, false in a scan.",
        affects=Affects.RECORD,
    )
    state: bool = field(
        True,
        "Keep what is needed to continue or retest a run. Scans never do.",
        affects=Affects.RECORD,
    )

    def keeps(self, trial_variable: str) -> bool:
        """A list chooses among those that it can name. A learner's others come with any list."""
        name = "side" if trial_variable == "answer" else trial_variable  # with more choices
        if isinstance(self.trials, tuple) and name in get_args(TrialVariable):
            return name in self.trials
        return bool(self.trials)

    def stops(self, trials: int) -> list[int]:
        """The trials of a phase after which the learner is tested."""
        count = min(self.checkpoints, trials)
        return [trials * k // count for k in range(count + 1)] if count else [trials]
