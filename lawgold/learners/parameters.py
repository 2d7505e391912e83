"""What every kind of learner says about itself. Nothing here imports a heavy library."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold.parameters.base import Values
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.fields import field
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.kinds import Kind
from lawgold.parameters.record import Record
from lawgold.parameters.scale import COHERENCE, Scale
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold._support.variables import Labels
    from lawgold.learners.batch import LearnerBatch, Setup

STRENGTH = Scale("stimulus strength", "log", 1e-6, 1e4, 1.0)
LOOP_COST = 200  # the loop's own work on a trial, in weight updates


class Outline(NamedTuple):
    """What a learner may know of the whole experiment."""

    trials: int
    choices: int
    tasks: tuple[Task, ...]  # of each condition of each phase
    interventions: tuple[Intervention, ...]
    evaluation: Evaluation
    record: Record


class Scene(NamedTuple):
    """What a learner meets in one phase."""

    tasks: tuple[Task, ...]  # of each condition
    interventions: Mapping[int, Intervention] = {}  # those in force, by their place among all
    feedbacks: tuple[Feedback, ...] = ()  # of each condition


class Learner(Kind):
    """What answers the trials."""

    table: ClassVar[str] = "learner"
    kinds: ClassVar[dict[str, type["Learner"]]] = {}
    default_kind: ClassVar[str] = "mt"

    precision_means: ClassVar[str]
    # What it adds to a result, each with its meaning.
    variables: ClassVar[dict[str, str]] = {}
    # Those that its kernel notes on every trial, each with its NumPy type.
    trial_variables: ClassVar[dict[str, str]] = {}
    # Its own defaults for the rest of the experiment, such as `trials` and `[schedule]`.
    defaults: ClassVar[Values] = {}
    psychometric: ClassVar[bool] = False  # whether `[evaluation]` applies to it
    # The keys of `[task]` and `[feedback]` that have a meaning for it.
    design_keys: ClassVar[tuple[str, ...]] = ()

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch[Self]":
        """The batch for `specs`, of which this is the first. Import its code here."""
        raise NotImplementedError

    def prepare(self, inputs: Inputs, seed: int) -> None:
        """Load what `build` will ask of `inputs`, so that it is done once and fails early."""

    def prepare_phase(self, inputs: Inputs, feedbacks: Sequence[Feedback]) -> None:
        """Likewise for what only training needs, in a phase with these kinds of feedback."""

    @property
    def title(self) -> str:
        """How summaries and figures name it."""
        return self.kind

    @property
    def trains_compiled(self) -> bool:
        """Whether it is `compiled`, and so is any function that it was given."""
        return self.compiled

    @property
    def scale(self) -> Scale:
        return STRENGTH

    @property
    def size(self) -> int:
        """The number of weights, from which work and memory are estimated."""
        return 1

    @property
    def trial_cost(self) -> int:
        """A trial's work, in weight updates."""
        return self.size + LOOP_COST

    def why_no_oracle(self, choices: int) -> str | None:
        """Why its accuracy at a level is not known, if it is not."""
        return None

    def choices_in(self, task: Task) -> int:
        return 2

    def pools_for(self, choices: int) -> int:
        """How many sets of `size` weights it has."""
        return 1

    def heeds(self, key: str) -> bool:
        return key in self.design_keys

    def check_design(self, task: Task, feedback: Feedback) -> None:
        """Refuse a task or feedback that it cannot take, or would ignore."""
        for key, _, _ in (*task.departures(), *feedback.departures()):
            if not self.heeds(key):
                raise InputError(
                    f"{key} does not apply to the learner {self.kind}, "
                    f"whose precision is the {self.precision_means}."
                )

    def check_duration(self, seconds: float) -> None:
        """Refuse a viewing time that a schedule has set."""
        self.check_design(Task(duration=seconds), Feedback())

    def check_intervention(self, intervention: Intervention) -> None:
        raise InputError(
            f"the intervention {intervention.kind} does not apply to the learner {self.kind}."
        )

    def labels(self, outline: Outline) -> "Labels":
        """The coordinates of its `variables`."""
        return {}

    def check_length(self, trials: int) -> None:
        """Refuse a run of so many trials in all. It is asked when they are about to be run."""

    def kept_bytes(self, outline: Outline) -> float:
        """About how much room its `trial_variables`, and any other long records, take."""
        return 8 * len(self.trial_variables) * outline.trials if outline.record.trials else 0


class BatchedLearner(Learner):
    """A learner that can hold its parameters while the updates of several trials add up."""

    batch: int = field(1, "Trials whose updates add up before any takes effect.", ge=1, le=10**9)

    def check_length(self, trials: int) -> None:
        if self.batch > trials:
            raise InputError(
                f"learner.batch is {self.batch:,}, but the run has only {trials:,} trials, so "
                "nothing would be learned. Lower it, or raise trials."
            )


class PsychometricLearner(Learner):
    """A learner that is measured as an observer is: by frozen trials at a range of levels."""

    precision_means: ClassVar[str] = "slope of the logistic regression of correct on level"
    variables: ClassVar[dict[str, str]] = {
        "test_correct": "correct trials in the frozen test",
        "test_trials": "trials in the frozen test",
        "p_plus": "frozen probability of the choice +1",
        "pse": "signed level at which both choices are equally likely",
        "sensitivity": "slope of the logistic regression of choice on signed level, about the pse",
        "signed_level": "the level, times the side",
        "confusion": "frozen probability of the choice `chosen`, when the answer is `shown`",
    }
    psychometric: ClassVar[bool] = True

    @property
    def scale(self) -> Scale:
        return COHERENCE

    def heeds(self, key: str) -> bool:
        return True

    def check_design(self, task: Task, feedback: Feedback) -> None:
        if len(task.directions) != self.choices_in(task):
            raise InputError(
                f"task.directions has {len(task.directions)} directions, but the learner "
                f"{self.kind} has only two choices."
            )

    def labels(self, outline: Outline) -> "Labels":
        from lawgold.learners.frozen import test_labels

        return test_labels(outline.evaluation, outline.choices)
