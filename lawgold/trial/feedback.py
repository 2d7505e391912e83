"""What a learner is told of its answer."""

from lawgold._numerics.compiled import inline
from lawgold.trial.records import Outcome, Response, Trial


@inline
def give_feedback(trial: Trial, response: Response) -> Outcome:
    correct = response.choice == trial.answer
    return Outcome(correct, True, 1.0 * correct, trial.answer)
