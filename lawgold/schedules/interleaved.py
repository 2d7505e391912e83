"""A schedule for each condition, as one schedule."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.schedules.parameters import Schedule, Setting
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial, trial_at

ELSEWHERE = -1


@struct
class Interleaved(ScheduleKernel):
    """Conditions with one kind of schedule share a kernel, in which each learner has `count` rows.

    The other kinds follow in a chain, because a compiled list cannot hold different kinds.
    """

    kernel: ScheduleKernel
    count: int
    places: np.ndarray  # of each condition among a learner's rows, or ELSEWHERE
    others: ScheduleKernel

    @property
    def compiled(self) -> bool:
        return self.kernel.compiled and self.others.compiled

    def arrays(self) -> dict[str, np.ndarray]:
        first = self.places.tolist().index(0)
        own = {
            f"{first}_{name}": rows.reshape(-1, self.count, *rows.shape[1:])
            for name, rows in self.kernel.arrays().items()
        }
        return own | self.others.arrays()

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        place = self.places[offer.condition]
        if place == ELSEWHERE:
            return self.others.next(i, offer, learner)
        return self.kernel.next(i * self.count + place, offer, learner)

    def at_bound(self, i: int, trial: Trial) -> bool:
        place = self.places[trial.condition]
        if place == ELSEWHERE:
            return self.others.at_bound(i, trial)
        return self.kernel.at_bound(i * self.count + place, trial)

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        place = self.places[trial.condition]
        if place == ELSEWHERE:
            self.others.update(i, trial, response, outcome)
        else:
            self.kernel.update(i * self.count + place, trial, response, outcome)


@struct
class ChainEnd(ScheduleKernel):
    """No condition gets this far."""

    level: float

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        return trial_at(offer, self.level)


def build_schedule(specs: Sequence[Sequence[Schedule]], setting: Setting) -> ScheduleKernel:
    """The kernel for each learner's schedule in each condition."""
    first = specs[0]
    if len(first) == 1 or first[0].leads:
        return first[0].build([own[0] for own in specs], setting)
    alike = defaultdict(list)
    for condition, spec in enumerate(first):
        shared = [value for name, value in spec if name not in spec.adjustable()]
        alike[repr(shared)].append(condition)
    chain: ScheduleKernel = ChainEnd(np.nan)
    for conditions in alike.values():
        rows = [own[condition] for own in specs for condition in conditions]
        trials = [setting.trials[condition] for condition in conditions]
        places = np.full(len(first), ELSEWHERE)
        places[conditions] = range(len(conditions))
        kernel = rows[0].build(rows, setting._replace(trials=trials))
        chain = Interleaved(kernel, len(conditions), places, chain)
    return chain
