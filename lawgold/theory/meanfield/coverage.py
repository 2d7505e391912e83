"""What the theory has no ground for. No heavy library is needed to find that out."""

from collections.abc import Mapping, Sequence
from typing import cast

from lawgold._support.errors import InputError
from lawgold.experiment import Experiment, Stage
from lawgold.experiment.identity import changed
from lawgold.experiment.stages import Track
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.parameters.fields import Affects
from lawgold.schedules.parameters import Schedule
from lawgold.schedules.staircase.parameters import RunningAverage, WeightedUpDown

RULES = ("law-gold", "mean-reward", "reinforce", "perceptron")
STAIRCASES = ("running-average", "weighted-up-down")
SCHEDULES = (*STAIRCASES, "oracle", "fixed", "constant-stimuli", "ramp")
# The values of gain × window above which a staircase overshoots, and above which it can swing
# for ever: π²/2 over the steepest that accuracy can be in logit(coherence), 0.242.
RINGS, SWINGS = 8, 20

FEWEST_INFORMATIVE, FEWEST_CELLS = 50, 20
MOST_CORRELATED_CELLS = 2000
MOST_VIEWINGS, MOST_BLOCKS = 50, 60  # in a phase; more would take longer than a simulation
MOST_FALSE = 0.25  # of the feedback, for a sequential expectation
LARGEST_UPDATE = 0.15  # one trial's, as a share of the weights' length


def concerns(experiment: Experiment) -> bool:
    """Whether this is the learner that the theory is about."""
    return isinstance(experiment.learner, MT)


def _why_not(experiment: Experiment) -> str | None:
    if not isinstance(experiment.learner, MT):
        return f"it is a theory of the learner mt, not of {experiment.learner.kind}"
    if experiment.choices > 2:
        return "it is a theory of two task.directions, not of more"
    if experiment.outline.interventions:
        return "it does not cover interventions"
    reasons = [
        *map(_rule, experiment.stages),
        _neurons(experiment.learner),
        *map(_design, experiment.stages),
        *(_schedule(track, stage.trials) for stage in experiment.stages for track in stage.tracks),
        _unknown(experiment),
    ]
    return next(filter(None, reasons), None)


def _unknown(experiment: Experiment) -> str | None:
    """A parameter must keep its default, unless it says that the theory knows it."""
    for one in changed(experiment):
        if not (one.effect.theory or one.unmet) and one.effect.affects >= Affects.LEARNER:
            return f"it does not know what {one.key} does away from its default"
    return None


def _rule(stage: Stage) -> str | None:
    spec = cast(MT, stage.learner)
    if spec.rule not in RULES:
        name = spec.rule if isinstance(spec.rule, str) else "your own"
        return f"it covers the rules {', '.join(RULES)}, but not {name}"
    if spec.bias_strength:
        return "it does not cover learner.bias_control"
    if not reads_expectation(spec.rule):
        return None
    if spec.expectation == "none":
        return "with learner.expectation=none nothing pulls the choice bias back to zero"
    if spec.expectation == "window" and spec.expectation_window < 100:
        return "with learner.expectation_window below 100, the expected reward is too noisy"
    if spec.expectation == "sequential" and most_false(stage) > MOST_FALSE:
        return (
            f"with a feedback.false_share above {MOST_FALSE:g}, learner.expectation=sequential "
            "differs too much between replicates"
        )
    return None


def most_false(stage: Stage) -> float:
    """The largest share of false feedback, in any condition and on either side."""
    return max(max(track.feedback.false_shares(2)) for track in stage.tracks)


def _neurons(spec: MT) -> str | None:
    if spec.tuning_width < 1:
        return "its quadrature cannot resolve a learner.tuning_width below 1°"
    cells = spec.neurons // spec.copies
    if spec.copies > 1 and cells < FEWEST_CELLS:
        return f"replicates differ too much with fewer than {FEWEST_CELLS} cells in each direction"
    if spec.correlation and cells > MOST_CORRELATED_CELLS:
        return f"it takes at most {MOST_CORRELATED_CELLS:,} correlated cells in each direction"
    return None


def _design(stage: Stage) -> str | None:
    if sum(len(track.task.durations) for track in stage.tracks) > MOST_VIEWINGS:
        return f"it takes at most {MOST_VIEWINGS} conditions or viewing times in a phase"
    if stage.block_trials and stage.trials > MOST_BLOCKS * stage.block_trials:
        return f"it follows each block, and takes at most {MOST_BLOCKS} of block_trials in a phase"
    return None


def _schedule(track: Track, trials: int) -> str | None:
    spec, kind = track.schedule, track.schedule.kind
    if kind == "oracle" and len(track.task.durations) > 1:
        return "its oracle has one level, and so one task.duration"
    if kind not in SCHEDULES:
        return f"it covers the schedules {', '.join(SCHEDULES)}, but not {kind}"
    if kind not in STAIRCASES:
        return None
    if isinstance(spec, WeightedUpDown) and spec.shrinkings:
        return "it has one schedule.step, which does not shrink at reversals"
    gain, window, _ = running_average(spec)
    if gain > 1:
        return "the staircase's steps are not small: one trial can move logit(coherence) by over 1"
    if gain * window > 2 * SWINGS:
        return (
            f"with schedule.gain × schedule.window above {2 * SWINGS}, the level swings too widely"
        )
    if gain * window > SWINGS and track.share * trials > 40 * window:
        return (
            f"with schedule.gain × schedule.window above {SWINGS} the level keeps swinging, and "
            "replicates fall out of step after about 40 windows"
        )
    return None


def running_average(spec: Schedule) -> tuple[float, int, int]:
    """A staircase's gain, window and warm-up. Weighted up-down is one with a window of 1."""
    if isinstance(spec, WeightedUpDown):
        return spec.steps[0] / spec.target, 1, 0
    assert isinstance(spec, RunningAverage)
    return spec.gain, spec.window, spec.warmup


def why_not_with(spec: MT, informative: float, length: float) -> str | None:
    """A reason that depends on the responses: how many neurons inform, and the length of x."""
    if informative < FEWEST_INFORMATIVE:
        return (
            f"it averages over many neurons, but in effect only {informative:.0f} tell the two "
            f"directions apart, and it needs {FEWEST_INFORMATIVE}"
        )
    if spec.learning_rate > (limit := LARGEST_UPDATE * spec.weight_norm**0.5 / length):
        return (
            "it assumes that one trial changes the weights little, which here needs "
            f"learner.learning_rate below {limit:.2g}"
        )
    return None


def refuse_if_all(cells: Sequence[Experiment], reasons: Mapping[int, str]) -> None:
    if len(reasons) == len(cells):
        raise InputError(f"the mean-field theory does not apply: {reasons[0]}.")


def uncovered(cells: Sequence[Experiment]) -> dict[int, str]:
    """The reason for each cell that its parameters alone rule out. They must not be all."""
    reasons = {number: reason for number, cell in enumerate(cells) if (reason := _why_not(cell))}
    refuse_if_all(cells, reasons)
    return reasons
