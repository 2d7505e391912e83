"""The trial loop. Every learner and schedule, in training and in frozen trials, runs through it."""

from lawgold._numerics.compiled import is_struct, kernel, python_function
from lawgold._numerics.noise import Noise, uniform
from lawgold.trial.feedback import give_feedback
from lawgold.trial.log import Log
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer


def advance(
    learner: LearnerKernel,
    schedule: ScheduleKernel,
    noise: Noise,
    log: Log,
    trials: range,
    duration: float,
    learning: bool = True,
) -> None:
    """Run some trials for a batch that shares its noise: compiled, if both players are."""
    compiled = is_struct(learner) and is_struct(schedule)
    loop = _loop if compiled else python_function(_loop)
    loop(learner, schedule, noise, log, trials.start, trials.stop, duration, learning)


@kernel
def _loop(
    learner: LearnerKernel,
    schedule: ScheduleKernel,
    noise: Noise,
    log: Log,
    start: int,
    stop: int,
    duration: float,
    learning: bool,
) -> None:
    size = log.errors.size
    for number in range(start, stop):
        answer = int(uniform(noise.trials) < 0.5)
        offer = Offer(0, answer, duration, uniform(noise.trials))
        learner.draw(noise)
        for turn in range(size):
            i = turn if number % 2 else size - 1 - turn  # back and forth, to suit the cache
            trial = learner.show(i, schedule.next(i, offer, learner))
            response = learner.respond(i, trial)
            outcome = give_feedback(trial, response)
            if learning:
                learner.learn(i, trial, response, outcome)
            log.bounded[i] += schedule.at_bound(i)
            schedule.update(i, trial, response, outcome)
            log.write(i, number, trial, response, outcome, learner)
