"""What the loop needs of a learner and of a schedule.

Each stands for a batch: its arrays have a row for each learner, and `i` is the row. A subclass
marked `@struct` is compiled. Any other runs as plain Python, and takes the loop with it.
"""

from typing import ClassVar

import numpy as np

from lawgold._numerics.compiled import is_struct
from lawgold._numerics.noise import Noise
from lawgold.trial.feedback import Terms
from lawgold.trial.records import Offer, Outcome, Response, Trial


class Player:
    @property
    def compiled(self) -> bool:
        return is_struct(self)


class LearnerKernel(Player):
    """Within a trial the learners come in any order, but each finishes before the next begins.

    So they can share scratch space.
    """

    def draw(self, noise: Noise) -> None:
        """Draw the noise that all of the batch shares on this trial."""

    def show(self, i: int, trial: Trial) -> Trial:
        """The trial as it is shown, where not every stimulus that can be asked for exists."""
        return trial

    def respond(self, i: int, trial: Trial) -> Response:
        raise NotImplementedError

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        raise NotImplementedError

    def note(self, i: int, row: np.ndarray) -> None:
        """Write down the `trial_variables` that its parameters declare, in their order."""

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        """For the oracle: the level that gives the accuracy which `margin` stands for."""
        raise NotImplementedError


class ScheduleKernel(Player):
    state: ClassVar[tuple[str, ...]] = ()  # the arrays that a continued run needs

    def arrays(self) -> dict[str, np.ndarray]:
        """Its `state`, live."""
        return {name: getattr(self, name) for name in self.state}

    def condition(self, drawn: int) -> int:
        """The next trial's, for the whole batch."""
        return drawn

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        raise NotImplementedError

    def terms(self, i: int, usual: Terms) -> Terms:
        """The feedback for that trial."""
        return usual

    def at_bound(self, i: int, trial: Trial) -> bool:
        """Whether its level was held at a bound."""
        return False

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        """Take note of what happened."""
