"""The staircases of the simulations, driven one trial at a time from a real experiment."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from lawgold._support.errors import InputError
from lawgold._support.files import check_writable, write_text
from lawgold.experiment.layers import as_table
from lawgold.parameters.scale import COHERENCE, Scale
from lawgold.schedules.parameters import Schedule
from lawgold.schedules.staircase import parameters as staircases
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
Steps = Literal["linear", "log", "logit"]


class Staircase:
    """Ask for a level with `next`, show it, and report the answer with `update`.

    `steps` is the axis along which it moves. On `logit`, levels are proportions such as coherence,
    and the schedule's three levels have defaults. A higher level is always easier.

    >>> levels = {"start_level": 10, "min_level": 1, "max_level": 20}
    >>> stairs = Staircase({"kind": "up-down", "down": 2, "step": 1, **levels}, steps="linear")
    >>> for correct in (True, True, False):
    ...     stairs.update(correct)
    >>> stairs.levels, stairs.next()
    ((10.0, 10.0, 9.0), 10.0)
    """

    def __init__(
        self,
        schedule: Schedule | Mapping[str, Any] | str = "running-average",
        steps: Steps = "logit",
    ) -> None:
        if steps not in ("linear", "log", "logit"):
            raise InputError(f"steps is {steps!r}, but it should be linear, log or logit.")
        table = {"kind": "running-average", **(as_table("schedule", schedule) or {})}
        if not issubclass(cls := Schedule.of_kind(table["kind"]), staircases.Staircase):
            kinds = [
                kind
                for kind, other in Schedule.kinds.items()
                if issubclass(other, staircases.Staircase)
            ]
            raise InputError(f"{table['kind']} is not a staircase. Choose from {', '.join(kinds)}.")
        scale = COHERENCE if steps == "logit" else Scale("level", steps, None, None, None)
        self.schedule, self.steps = cls.of(table).on_scale(scale), steps
        for name in ("start_level", "min_level", "max_level"):
            if getattr(self.schedule, name) is None:
                raise InputError(f"with {steps} steps, schedule.{name} is needed.")
        # The simulations' kernel, run as plain Python: a trial never waits for a compiler.
        self._kernel = self.schedule.build_on([self.schedule], scale)
        self._trials: list[tuple[float, bool]] = []

    def next(self) -> float:
        """The level to show. It stays the same until `update`, so a trial can be repeated."""
        return float(self._kernel.next(0, Offer(0, 1, 1.0, 0.5), LearnerKernel()).level)

    def update(self, correct: bool) -> None:
        """Report whether the answer at that level was correct."""
        if np.ndim(correct) or correct not in (True, False):
            raise InputError(
                f"correct is {correct!r}, but it should be True or False, or 1 or 0. "
                "For a trial without an answer, do not call update."
            )
        self._trials.append((self.next(), bool(correct)))
        answer, right = 1, bool(correct)  # a staircase takes no notice of the side
        trial, response = Trial(0, answer, self.next(), 1.0), Response(int(right), math.nan)
        self._kernel.update(0, trial, response, Outcome(right, True, float(right), answer))

    @property
    def target(self) -> float | None:
        """The accuracy at which it settles."""
        return self.schedule.target

    @property
    def levels(self) -> tuple[float, ...]:
        """The level of each trial so far."""
        return tuple(level for level, _ in self._trials)

    @property
    def correct(self) -> tuple[bool, ...]:
        """The outcome of each trial so far."""
        return tuple(correct for _, correct in self._trials)

    @property
    def reversals(self) -> tuple[float, ...]:
        """The levels at which it turned round."""
        path = np.array([*self.levels, self.next()])
        moves = np.flatnonzero(np.diff(path))
        rising = np.diff(path)[moves] > 0
        return tuple(path[moves[1:][rising[1:] != rising[:-1]]].tolist())

    def table(self) -> "pd.DataFrame":
        """A row for each trial, as `fit` and the replay schedule read it."""
        import pandas as pd

        trial, correct = np.arange(1, len(self._trials) + 1), np.array(self.correct, int)
        return pd.DataFrame({"trial": trial, "level": self.levels, "correct": correct})

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write it as JSON, atomically. It replaces only an earlier state of itself, unasked."""
        path, state = Path(path).expanduser(), self._state()
        check_writable(path.parent)
        if path.exists() and not overwrite:
            saved = _read(path)
            if saved != {**state, "trials": state["trials"][: len(saved["trials"])]}:
                raise InputError(
                    f"{path} holds another staircase, or trials that this one lacks. Go on from it "
                    "with Staircase.load, choose another name, or pass overwrite=True."
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(state).replace(" [[", " [\n[").replace("], [", "],\n[") + "\n")
        return path

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """The saved staircase, exactly where it was."""
        saved = _read(path := Path(path).expanduser())
        stairs = cls(saved["schedule"], saved["steps"])
        # Its state follows from the outcomes, so there is no second copy to disagree with them.
        for number, (level, correct) in enumerate(saved["trials"], 1):
            if not math.isclose(level, stairs.next(), rel_tol=1e-9, abs_tol=1e-12):
                raise InputError(
                    f"{path}: the level of trial {number} does not follow from the schedule and "
                    "the trials before it. Was the file edited?"
                )
            stairs.update(correct)
            stairs._trials[-1] = level, bool(correct)  # another machine may round differently
        return stairs

    def _state(self) -> dict[str, Any]:
        return {
            "lawgold_staircase": FORMAT_VERSION,
            "schedule": self.schedule.to_dict(),
            "steps": self.steps,
            "trials": [list(trial) for trial in self._trials],
        }

    def __repr__(self) -> str:
        return f"<Staircase {self.schedule.kind}: {len(self._trials)} trials, next {self.next():g}>"


def _read(path: Path) -> dict[str, Any]:
    try:
        saved = json.loads(path.read_text(encoding="utf-8-sig"))
        version, trials = int(saved["lawgold_staircase"]), saved.get("trials")
        if version <= FORMAT_VERSION:
            trials = [[float(level), correct] for level, correct in trials]
            return {
                **saved,
                "schedule": dict(saved["schedule"]),
                "steps": saved["steps"],
                "trials": trials,
            }
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or is not a saved staircase.") from None
    raise InputError(f"{path} has format version {version}, which is newer. Upgrade lawgold.")
