"""The trial loop. Every learner and schedule, in training and in frozen trials, runs through it."""

from lawgold._numerics.compiled import kernel, python_function
from lawgold._numerics.noise import Noise, uniform
from lawgold.trial.design import Design
from lawgold.trial.feedback import give_feedback
from lawgold.trial.log import Log
from lawgold.trial.players import LearnerKernel, ScheduleKernel


def advance(
    learner: LearnerKernel,
    schedule: ScheduleKernel,
    noise: Noise,
    log: Log,
    trials: range,
    design: Design,
    learning: bool = True,
) -> None:
    """Run some trials for a batch that shares its noise: compiled, if both players are."""
    loop = _loop if learner.compiled and schedule.compiled else python_function(_loop)
    loop(learner, schedule, noise, log, trials.start, trials.stop, design, learning)


@kernel
def _loop(
    learner: LearnerKernel,
    schedule: ScheduleKernel,
    noise: Noise,
    log: Log,
    start: int,
    stop: int,
    design: Design,
    learning: bool,
) -> None:
    size = log.broken.size
    for number in range(start, stop):
        for_answer, chance = uniform(noise.trials), uniform(noise.trials)
        # Once it is seen that an index is not negative, each use of it takes half the instructions.
        condition = max(schedule.condition(design.condition(number, chance)), 0)
        offer = design.offer(condition, for_answer, chance)
        luck = design.luck(offer)
        learner.draw(noise)
        log.shown[condition] += 1
        for turn in range(size):
            i = max(turn if number % 2 else size - 1 - turn, 0)  # back and forth, for the cache
            trial = learner.show(i, schedule.next(i, offer, learner))
            response = learner.respond(i, trial)
            terms = schedule.terms(i, design.terms(luck, trial, response))
            outcome = give_feedback(trial, response, terms)
            if learning:
                learner.learn(i, trial, response, outcome)
            log.bounded[condition, i] += schedule.at_bound(i, trial)
            schedule.update(i, trial, response, outcome)
            log.write(i, number, trial, response, outcome, learner)
