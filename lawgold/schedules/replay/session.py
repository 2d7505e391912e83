"""A real session, as the table of it says."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lawgold._numerics.angles import wrap
from lawgold._support.errors import InputError
from lawgold._support.progress import tell
from lawgold._support.text import normal_key, printable
from lawgold.learners.parameters import Learner
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.scale import Scale
from lawgold.parameters.task import Task
from lawgold.schedules.replay.parameters import Replay
from lawgold.tables.column import Column
from lawgold.tables.trials import Trials, read_trials
from lawgold.trial.records import UNKNOWN

SAME_DIRECTION = 1e-6  # degrees

Directions = tuple[tuple[str, tuple[float, ...]], ...]  # those of each condition, by its name


class Session(NamedTuple):
    """What is empty, or UNKNOWN, is left to the experiment."""

    name: str
    condition: np.ndarray
    level: np.ndarray
    answer: np.ndarray
    duration: np.ndarray
    reward: np.ndarray  # the amount on offer; 0 for the task's, and NaN without feedback
    false: np.ndarray  # whether that said the opposite of the truth

    def check(self, learner: Learner, tasks: Iterable[Task], trials: int) -> None:
        if trials > self.level.size:
            raise InputError(
                f"{self.name} has {self.level.size:,} trials, but the experiment needs "
                f"{trials:,}. Set trials, so that they add up to {self.level.size} at most."
            )
        if (seconds := self.duration[:trials]).size:
            for extreme in seconds.min(), seconds.max():
                learner.check_duration(float(extreme))
        if self.reward.size:
            amounts = self.reward[(self.reward > 0) & (self.reward != 1)]
            task = Task(rewards=amounts.max() if amounts.size else 1)
            feedback = Feedback(
                share=np.isfinite(self.reward).mean(), false_share=self.false.mean()
            )
            try:
                learner.check_design(task, feedback)
            except InputError as error:
                cure = "To leave them out, set schedule.reward=none."
                raise InputError(f"{self.name} has rewards, but {error} {cure}") from None
        # Where the observer earned nothing the task's amount is on offer, which must be in scale.
        paid = self.reward[self.reward > 0]
        unknown = paid.size and (self.reward == 0).any() and all(t.rewards == 1 for t in tasks)
        if unknown and not paid.min() <= 1 <= paid.max():
            raise InputError(
                f"{self.name} has rewards of about {np.median(paid):g}, but does not say what was "
                "on offer where the observer earned nothing. Give that as task.rewards, or leave "
                "the rewards out with schedule.reward=none."
            )

    def decides(self) -> dict[str, str]:
        """The keys of the experiment that are then without effect, each with its column."""
        keys = {"task.prior": "side"} if (self.answer != UNKNOWN).all() else {}
        if self.condition.size:
            keys |= dict.fromkeys(("conditions.share", "block_trials"), "condition")
        if self.reward.size:
            keys |= dict.fromkeys(("feedback.share", "feedback.false_share"), "reward")
        return keys


def read_session(spec: Replay, scale: Scale, choices: int, conditions: Directions) -> Session:
    """The table's trials, for a learner with this scale of levels and this many choices."""
    trials = read_trials(spec.file, spec)
    table, name = trials.table, trials.table.sheet.name
    if trials.counted:
        raise InputError(f"{name} holds counts, but a replay needs a row for each trial.")
    coherence = scale.steps != "linear"
    if not coherence and not trials.looks_signed():  # such a learner's levels may be negative
        trials.options = spec.model_copy(update={"signed": False})
    level = np.array(trials.level(coherence and choices == 2))
    for i in (level.argmax(), level.argmin()):
        try:
            scale.check(f"{table.sheet.where(table.rows[i])}: the {scale.name}", level[i])
        except InputError as error:
            hint = " For percentages, set `units=percent`." if level[i] > 1 else ""
            raise InputError(f"{error}{hint}") from None
    condition = _conditions(trials, spec, [name for name, _ in conditions])
    directions = np.array([directions for _, directions in conditions])
    if condition.size == 0 and (directions != directions[0]).any() and "side" in table:
        degrees = table.column("side").floats
        if not spec.left_code and (np.abs(degrees) > choices).any():
            raise InputError(
                f"{name} gives directions, which differ between the [[conditions]], but not each "
                "trial's condition. Name that column as schedule.condition."
            )
        directions = directions[:, :0]  # without its condition, a direction names no answer
    directions = directions[condition] if condition.size else directions[:1]
    answer = _answers(trials, coherence, choices, directions)
    duration = np.array(trials.duration()) if "duration" in table else np.zeros(0)
    reward, false = _rewards(trials, choices)

    random = ", with random sides" if (answer == UNKNOWN).all() else ""
    report = printable(f"{name} is replayed{random}.\n{table.report()}")
    if table.skipped:
        warnings.warn(report, stacklevel=1)
    else:
        tell(report)
    return Session(name, condition, level, answer, duration, reward, false)


def _conditions(trials: Trials, spec: Replay, names: list[str]) -> np.ndarray:
    """Without several conditions, a column of that name is no concern of ours."""
    if not spec.names("condition") and (len(names) == 1 or "condition" not in trials.table):
        return np.zeros(0, int)
    column = trials.table.use("condition")
    places = {normal_key(name): place for place, name in enumerate(names)}
    codes, labels = column.labels()
    # An exported label that looked like a formula has a ' before it.
    keys = [normal_key(label.removeprefix("'")) for label in labels]
    known = [places.get(key, places.get(key.removesuffix(".0"), UNKNOWN)) for key in keys]
    condition = np.array(known)[codes]
    column.refuse(
        condition == UNKNOWN,
        f"is none of the [[conditions]], which are {', '.join(names)}. Name them as the table "
        "does, or set `condition=none`.",
    )
    return condition


def _answers(trials: Trials, coherence: bool, choices: int, directions: np.ndarray) -> np.ndarray:
    """`directions` are those of each row's task, or of all rows."""
    table = trials.table
    in_degrees = _answers_in_degrees(trials, directions)
    if choices == 2:
        if "side" not in table and table.is_plain("answer"):
            _refuse_more_answers(table.column("answer"))
        sides = np.array([-1, 1, 0])  # the last is that of UNKNOWN
        side = trials.side(coherence, None if in_degrees is None else sides[in_degrees])
        return np.where(side, side > 0, UNKNOWN)
    if in_degrees is not None:
        return in_degrees
    role = next((role for role in ("side", "answer") if role in table), None)
    if role is None:
        return np.full(len(table), UNKNOWN)
    index = table.use(role).floats
    table.refuse(
        role,
        ~np.isin(index, range(choices)) & ~table.lacks(role),
        f"is no answer. With {choices} choices, give each as one of task.directions in degrees, "
        f"or as an index from 0 to {choices - 1}.",
    )
    return np.where(table.lacks(role), UNKNOWN, index).astype(int)


def _refuse_more_answers(column: Column) -> None:
    """As an exported run of more choices has them. In other tables, the heading may be a choice."""
    if np.isin([0, 1, 2], column.floats).all():
        raise InputError(
            f"{column.sheet.name} has the answers {column.listed()}, but the experiment has two "
            "choices. Give it as many task.directions, or set `side` to a column of two sides."
        )


def _answers_in_degrees(trials: Trials, directions: np.ndarray) -> np.ndarray | None:
    """The answers, if the table gives them as the task's directions and not as codes."""
    table = trials.table
    if "side" not in table or trials.options.left_code or not directions.size:
        return None
    column, given = table.use("side"), ~table.lacks("side")
    answer = np.full(len(table), UNKNOWN)
    for index, direction in enumerate(directions.T):
        answer[np.abs(wrap(column.floats - direction)) < SAME_DIRECTION] = index
    if (answer != UNKNOWN)[given].all():
        return answer
    degrees = column.floats[given]
    if np.isfinite(degrees).all() and np.abs(degrees).max() > directions.shape[1]:
        row = np.argmax(given & (answer == UNKNOWN)) % len(directions)
        raise InputError(
            f"{table.sheet.name} has the directions {column.listed()}, but task.directions is "
            f"{directions[row].tolist()}. Set task.directions to the table's directions, or give "
            "two as `left_code` and `right_code`."
        )
    return None


def _rewards(trials: Trials, choices: int) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's reward, and whether it was false; empty if they only repeat the outcomes."""
    if trials.table.is_blank("reward"):
        heading = trials.table.column("reward").heading
        raise InputError(
            f"{trials.table.sheet.name}: column {heading} is empty. If no trial had feedback, set "
            f"schedule.reward={heading}; and otherwise schedule.reward=none."
        )
    reward = trials.reward(choices) if "reward" in trials.table else np.zeros(0)
    false = np.zeros(reward.size, bool)
    if reward.size and trials.has_outcomes():
        correct = trials.correct(choices).hits
        false = np.where(reward > 0, correct == 0, (reward == 0) & (correct == 1))
    if np.isin(reward, (0, 1)).all() and not false.any():
        return reward[:0], false[:0]
    if not (reward[reward > 0] != 1).any():  # it says whether they were paid, and not how much
        return 0 * reward, false
    return reward, false
