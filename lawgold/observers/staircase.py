"""The staircases of the simulations, driven one trial at a time from a real experiment."""

import json
import math
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from lawgold._support.checks import checked
from lawgold._support.errors import InputError
from lawgold._support.files import check_writable, expanded, write_text
from lawgold._support.inputs import InputFile
from lawgold._support.text import counted
from lawgold.experiment.layers import as_table
from lawgold.parameters.base import Values
from lawgold.parameters.scale import COHERENCE, Scale, Steps
from lawgold.schedules.parameters import Schedule
from lawgold.schedules.staircase import parameters
from lawgold.trial.feedback import TRUE_FEEDBACK, give_feedback
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Response

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2
AXES: dict[str, Steps] = {"linear": "linear", "db": "linear", "log": "log", "logit": "logit"}
STOPS = "n_reversals", "n_trials", "max_trials"
EARLY_REVERSALS = 2  # these still show where it started


class Step(NamedTuple):
    """One trial."""

    asked: float
    correct: bool
    shown: float


class Staircase:
    """Ask for a level with `next`, show it, and report the answer with `update`.

    Args:
        schedule: The rule, such as `lg.UpDown(down=3, step=[4, 2, 1])`. A higher level is easier.
        steps: The axis along which it moves. On `logit`, levels are proportions such as coherence,
            and the schedule's three levels have defaults. On `db`, levels and steps are decibels.
        n_reversals: It is `finished` once it has this many reversals,
        n_trials: and this many trials;
        max_trials: or else at this many trials.

    >>> levels = {"start_level": 10, "min_level": 1, "max_level": 20}
    >>> stairs = Staircase({"kind": "up-down", "down": 2, "step": 1, **levels}, steps="linear")
    >>> for correct in (True, True, False):
    ...     stairs.update(correct)
    >>> stairs.levels, stairs.next()
    ((10.0, 10.0, 9.0), 10.0)
    """

    def __init__(
        self,
        schedule: Schedule | Mapping[str, object] | str = "running-average",
        steps: Literal["linear", "db", "log", "logit"] = "logit",
        *,
        n_reversals: int | None = None,
        n_trials: int | None = None,
        max_trials: int | None = None,
    ) -> None:
        self.steps = str(steps).lower()
        if self.steps not in AXES:
            raise InputError(f"steps is {steps!r}, but it should be linear, db, log or logit.")
        self._scale = (
            COHERENCE
            if self.steps == "logit"
            else Scale("level", AXES[self.steps], None, None, None)
        )
        self.schedule = _staircase(schedule).on_scale(self._scale)
        for name in ("start_level", "min_level", "max_level"):
            if getattr(self.schedule, name) is None:
                raise InputError(f"with {steps} steps, schedule.{name} is needed.")
        given = zip(STOPS, (n_reversals, n_trials, max_trials), strict=True)
        self._stops = {name: checked(name, n, int, ge=1) for name, n in given if n is not None}
        if self._stops.get("n_trials", 0) > self._stops.get("max_trials", math.inf):
            raise InputError(
                "n_trials is the least number of trials, so it cannot pass max_trials."
            )
        # The simulations' kernel, run as plain Python: a trial never waits for a compiler.
        self._kernel = self.schedule.build_on([self.schedule], self._scale)
        self._trials: list[Step] = []
        self._reversals: list[float] = []
        self._rising: bool | None = None

    def next(self) -> float:
        """What to show now. It stays the same until `update`, so a trial can be repeated.

        Returns:
            The level.
        """
        return float(self._kernel.level[0])

    def update(self, correct: bool, level: float | None = None) -> None:
        """Report a trial.

        Args:
            correct: Whether the answer was correct.
            level: What was really shown, if that differed from `next()`. It is what is recorded.
                The staircase goes on from its own level, so rounding cannot hold it back.
        """
        if np.ndim(correct) or correct not in (True, False):
            raise InputError(
                f"correct is {correct!r}, but it should be True or False, or 1 or 0. "
                "For a trial without an answer, do not call update."
            )
        asked = self.next()
        shown = asked if level is None else checked("level", level, float)
        self._scale.check("level", shown, moves=True)
        self._trials.append(Step(asked, bool(correct), shown))
        # A staircase takes no notice of the side, so every answer is taken to be +1.
        trial = self._kernel.next(0, Offer(0, 1, 1.0, 0.5), LearnerKernel())
        response = Response(int(correct), math.nan)
        self._kernel.update(0, trial, response, give_feedback(trial, response, TRUE_FEEDBACK))
        if self.next() != asked:
            rising = self.next() > asked
            if self._rising not in (None, rising):
                self._reversals.append(shown)
            self._rising = rising

    @property
    def finished(self) -> bool:
        """Whether its stopping rule is met. Without one it never is."""
        stops, trials = self._stops, len(self._trials)
        if trials >= stops.get("max_trials", math.inf):
            return True
        counts = {"n_trials": trials, "n_reversals": len(self._reversals)}
        met = [count >= stops[name] for name, count in counts.items() if name in stops]
        return bool(met) and all(met)

    def __iter__(self) -> Iterator[float]:
        """`next()`, again and again until it is `finished`."""
        if not self._stops:
            raise InputError(f"this staircase would never end. Give it {' or '.join(STOPS)}.")
        while not self.finished:
            yield self.next()

    @property
    def target(self) -> float | None:
        """The accuracy at which it settles."""
        return self.schedule.target

    @property
    def levels(self) -> tuple[float, ...]:
        """The level shown on each trial so far."""
        return tuple(trial.shown for trial in self._trials)

    @property
    def correct(self) -> tuple[bool, ...]:
        """The outcome of each trial so far."""
        return tuple(trial.correct for trial in self._trials)

    @property
    def reversals(self) -> tuple[float, ...]:
        """The levels at which it turned round."""
        return tuple(self._reversals)

    def threshold(self, last: int | None = None) -> float:
        """The mean of reversals, along the axis of the steps.

        Neighbouring reversals are far from independent, so their spread gives no honest interval.
        `lg.fit(stairs.table())` gives one.

        Args:
            last: How many reversals to average. By default the most that make an even number,
                leaving out the first two and any that were reached by a larger step than the last.

        Returns:
            An estimate of the level at which accuracy is `target`.
        """
        early = max(EARLY_REVERSALS, self.schedule.shrinkings)
        available = len(self._reversals)
        if last is None:
            last, needed = (available - early) // 2 * 2, early + 2
        else:
            last = needed = checked("last", last, int, ge=1)
        if available < needed:
            raise InputError(
                f"a threshold takes {counted(needed, 'reversal')}, and there are {available}."
            )
        levels = np.array(self._reversals[-last:])
        if self.steps == "log":
            return float(np.exp(np.log(levels).mean()))
        if self.steps == "logit":
            odds = np.exp(np.log(levels / (1 - levels)).mean())
            return float(odds / (1 + odds))
        return float(levels.mean())

    def table(self) -> "pd.DataFrame":
        """The trials so far, as `fit` and the replay schedule read them.

        Returns:
            A row for each, with its `trial`, `level` and `correct`.
        """
        import pandas as pd

        heading = "level (dB)" if self.steps == "db" else "level"
        trial, correct = np.arange(1, len(self._trials) + 1), np.array(self.correct, int)
        return pd.DataFrame({"trial": trial, heading: self.levels, "correct": correct})

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write it as JSON, atomically.

        Args:
            path: The file.
            overwrite: Whether to replace anything but an earlier state of this same staircase.

        Returns:
            The file written. While another program holds `path`, that is a spare one beside it,
            which `load` finds.
        """
        path = expanded(path)
        check_writable(path.parent)
        if path.exists() and not overwrite:
            saved, trials = _read(_latest(path))
            if saved._settings() != self._settings() or trials != self._trials[: len(trials)]:
                raise InputError(
                    f"{path} holds another staircase, or trials that this one lacks. Go on from it "
                    "with Staircase.load, choose another name, or pass overwrite=True."
                )
        state = {"lawgold_staircase": FORMAT_VERSION, **self._settings(), "trials": self._trials}
        a_line_for_each_trial = json.dumps(state).replace(" [[", " [\n[").replace("], [", "],\n[")
        try:
            write_text(path, a_line_for_each_trial + "\n")
        except PermissionError as error:  # which must not stop an experiment
            write_text(_spare(path), a_line_for_each_trial + "\n")
            warnings.warn(f"{error} Until then, it is saved as {_spare(path).name}.", stacklevel=2)
            return _spare(path)
        _spare(path).unlink(missing_ok=True)
        return path

    @classmethod
    def load(cls, path: str | Path) -> "Staircase":
        """Read a saved staircase.

        Args:
            path: The file that `save` was given.

        Returns:
            The staircase, exactly where it was.
        """
        stairs, trials = _read(_latest(expanded(path)))
        # Its state follows from the outcomes, so there is no second copy to disagree with them.
        for number, trial in enumerate(trials, 1):
            if not math.isclose(trial.asked, stairs.next(), rel_tol=1e-9, abs_tol=1e-12):
                raise InputError(
                    f"{path}: the level of trial {number} does not follow from the schedule and "
                    "the trials before it. Was the file edited?"
                )
            stairs.update(trial.correct, trial.shown)
            stairs._trials[-1] = trial  # another machine may round differently
        return stairs

    def _settings(self) -> Values:
        return {"schedule": self.schedule.to_dict(), "steps": self.steps, "stops": self._stops}

    def __repr__(self) -> str:
        return f"<Staircase {self.schedule.kind}: {len(self._trials)} trials, next {self.next():g}>"


def _staircase(schedule: object) -> parameters.Staircase:
    table = {"kind": Schedule.default_kind, **(as_table("schedule", schedule) or {})}
    cls = Schedule.of_kind(table["kind"])
    if not issubclass(cls, parameters.Staircase):
        kinds = [
            k for k, other in Schedule.kinds.items() if issubclass(other, parameters.Staircase)
        ]
        raise InputError(f"{table['kind']} is not a staircase. Choose from {', '.join(kinds)}.")
    return cls.of(table)


def _spare(path: Path) -> Path:
    """Where a staircase is saved while another program holds its file."""
    return path.with_name(f"{path.name}.newer")


def _latest(path: Path) -> Path:
    return _spare(path) if _spare(path).exists() and path.exists() else path


def _read(path: Path) -> tuple[Staircase, list[Step]]:
    """A saved staircase as it was at its start, and its trials."""
    try:
        saved = json.loads(InputFile(path).contents)
        version = int(saved["lawgold_staircase"])
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, which is newer. Upgrade lawgold."
            )
        if version == 1:  # it had no stopping rule, and showed what it asked for
            saved |= {"stops": {}, "trials": [[*trial, trial[0]] for trial in saved["trials"]]}
        trials = [
            Step(float(asked), right, float(shown)) for asked, right, shown in saved["trials"]
        ]
        return Staircase(dict(saved["schedule"]), saved["steps"], **saved["stops"]), trials
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged, or is not a saved staircase.") from None
