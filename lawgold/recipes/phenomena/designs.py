"""The groups of learners that the effects compare. They were fixed before any was run."""

from lawgold.experiment import Experiment
from lawgold.parameters.base import Values

BASE = Experiment(name="phenomena", trials=2000, replicates=40, record={"checkpoints": 1})
# What the designs decide, as the starts of keys.
CHOSEN = (
    *("task", "feedback", "schedule", "conditions", "block_trials", "phases", "interventions"),
    *("learner.initial_alignment", "record.checkpoints"),
)

# People start above chance, and without that nothing could be learned without feedback.
SKILLED: Values = {"learner.initial_alignment": 0.2}
HARD: Values = {"schedule.target_accuracy": 0.65}  # the default is 0.85
SILENT: Values = {"feedback.share": 0}
COARSE, FINE = 90, 10  # degrees on each side of a task's reference direction
STIMULATION = 10  # spikes/s


def _task(name: str, reference: float, offset: float, **more: object) -> Values:
    return {"name": name, "task.directions": [reference - offset, reference + offset], **more}


def _probed(offset: float, *turns: int) -> Values:
    """A task, and the same task turned by so many degrees, which is only tested."""
    probes = [_task(f"turned-{turn}", turn, offset, share=0) for turn in turns]
    return {"conditions": [_task("trained", 0, offset), *probes]}


def _roved(reference: float, trials: int) -> Values:
    """As many trials of the fine task as it has alone, and as many again of another."""
    conditions = [_task("trained", 0, FINE), _task("other", reference, FINE)]
    return {"trials": 2 * trials, "conditions": conditions}


def _weak(false_share: float) -> Values:
    """Clear stimuli of both sides, and on a third of the trials a weak one of the side −1."""
    clear = {"name": "trained", "schedule.levels": [0.256, 0.512]}
    weak = {"name": "weak", "share": 1 / 3, "schedule.levels": [0.064], "task.prior": 0}
    conditions = [clear, weak | {"feedback.false_share": false_share}]
    return SKILLED | {"schedule": "constant-stimuli", "conditions": conditions}


def _stimulated(direction: float) -> Values:
    """Training, and then a test with the neurons within 15° of a direction stimulated."""
    stimulation = {"kind": "microstimulation", "direction": direction, "rate": STIMULATION}
    test = {"trials": 1, "learner.learning_rate": 0, "interventions": [stimulation]}
    return {"phases": [{}, test]}


def groups(trials: int) -> dict[str, Values]:
    """Each group's changes to `BASE`. A replicate has the same neurons in all of them."""
    return {
        "full-feedback": SKILLED,
        "half-feedback": SKILLED | {"feedback.share": 0.5},
        "random-feedback": SKILLED | {"feedback.false_share": 0.5},
        "weak-false": _weak(1),
        "weak-true": _weak(0),
        "hard": SKILLED | HARD,
        "silent": SKILLED | SILENT,
        "silent-hard": SKILLED | SILENT | HARD,
        "silent-mixed": SKILLED
        | SILENT
        | {"conditions": [{"name": "trained", **HARD}, {"name": "easy"}]},
        "coarse": _probed(COARSE, 30),
        "coarse-hard": _probed(COARSE, 30) | HARD,
        "fine": _probed(FINE, 30, 90, 180),
        "roved-similar": _roved(30, trials),
        "roved-dissimilar": _roved(180, trials),
        "stimulated-plus": _stimulated(COARSE),
        "stimulated-minus": _stimulated(-COARSE),
    }
