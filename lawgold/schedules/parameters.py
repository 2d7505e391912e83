"""What every kind of schedule says about itself. Nothing here imports a heavy library."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold.learners.parameters import Learner
from lawgold.parameters.fields import Affects, field
from lawgold.parameters.kinds import Kind
from lawgold.parameters.scale import Scale
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold.learners.batch import LearnerBatch
    from lawgold.trial.players import ScheduleKernel

# A schedule's kernel has a row for each learner, so most of its parameters can differ in a batch.
EACH = Affects.LEARNER


class Setting(NamedTuple):
    """What a schedule's kernel may depend on, besides its own parameters."""

    learners: "LearnerBatch[Learner]"
    tasks: Mapping[str, Task]  # of the phase's conditions, by name
    trials: Sequence[
        int
    ]  # that each of its own conditions can expect. A learner has a row for each
    inputs: Inputs


class Schedule(Kind):
    """What chooses each trial."""

    table: ClassVar[str] = "schedule"
    kinds: ClassVar[dict[str, type["Schedule"]]] = {}
    default_kind: ClassVar[str] = "running-average"

    # Whether it goes on where it was when the next phase has the same schedule and task.
    continues: ClassVar[bool] = True
    # Whether one kernel serves all conditions, and may choose among them.
    leads: ClassVar[bool] = False

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        """The kernel for `specs`, of which this is the first. Import its code here."""
        raise NotImplementedError

    def prepare(
        self, inputs: Inputs, learner: Learner, tasks: Mapping[str, Task], trials: int
    ) -> dict[str, str]:
        """Load what `build` will ask of `inputs`, and check it against the trials to be run.

        It gives the keys of the experiment that it overrules, each with the reason.
        """
        return {}

    @property
    def target(self) -> float | None:
        """The accuracy at which it settles, if there is one."""
        return None

    def on_scale(self, scale: Scale) -> Self:
        """A copy that is checked against a learner's scale, and takes its defaults from it."""
        return self

    def check(self, learner: Learner, choices: int) -> None:
        """Refuse a learner that it cannot drive."""
        if (target := self.target) is None or target > 1 / choices:
            return
        # Wilson et al. aim for chance itself, as the end of their curves for two choices.
        if choices > 2 or (target < 0.5 and isinstance(self, Targeted)):
            name = "schedule.target_accuracy" if isinstance(self, Targeted) else "the target"
            raise InputError(
                f"{name} is {target:.4g}, but it must be above chance, which is "
                f"{1 / choices:.4g} with {choices} choices."
            )


class Bounded(Schedule):
    min_level: float | None = field(
        None, "The hardest level. By default the learner's.", affects=EACH, theory=True
    )
    max_level: float | None = field(
        None, "The easiest level. By default the learner's.", affects=EACH, theory=True
    )

    moves: ClassVar[bool] = False  # by steps along the learner's axis

    def on_scale(self, scale: Scale) -> Self:
        low, high = (self._level(name, scale) for name in ("min_level", "max_level"))
        if low is not None and high is not None and low >= high:
            raise InputError(f"schedule.min_level, {low:g}, must be below max_level, {high:g}.")
        return self.model_copy(update={"min_level": low, "max_level": high})

    def _level(self, name: str, scale: Scale) -> float | None:
        if (level := getattr(self, name)) is None:
            return getattr(scale, name)
        scale.check(self.key(name), level, self.moves)
        return level


class Targeted(Bounded):
    target_accuracy: float = field(
        0.85,
        "The proportion correct to aim for, above chance.",
        affects=EACH,
        theory=True,
        gt=0,
        le=1,
    )

    @property
    def target(self) -> float:
        return self.target_accuracy
