"""Passing the records to a user's own learner or schedule."""

from collections.abc import Callable

from lawgold.trial.records import Outcome, Response, Trial


def tell(
    method: Callable[..., object],
    wanted: tuple[str, ...],
    trial: Trial,
    response: Response,
    outcome: Outcome,
    correct: bool,
) -> None:
    """Call a method with the records that it asks for, or else with `correct` alone."""
    if wanted:
        records = {"trial": trial, "response": response, "outcome": outcome, "correct": correct}
        method(**{name: records[name] for name in wanted})
    else:
        method(correct)
