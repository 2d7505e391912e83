"""A run's progress, saved every few seconds, so that the same command goes on from there.

History is written once, in stretches named `variable@offset`. A replicate's latest state, or its
finished variables, hold the last stretch of each, and so say how much must come before. Training
is repeatable, so a stretch is right whichever attempt wrote it.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from lawgold._support.errors import InputError
from lawgold._support.variables import Variable, Variables, joined
from lawgold.results.pieces import read_piece, write_piece
from lawgold.results.result_folder import ResultFolder
from lawgold.simulation.training import Pause

SECONDS = 3.0  # between saves
NOTICE_SECONDS = 0.2  # for the replicates to hand in their states
STATE_BYTES_PER_SECOND = 5e6  # a huge learner is saved less often, to keep the cost near 1 %

# Each group says whose it is, under a name that says what it is.
HISTORY, STATE, FINISHED = "(history of)", "(state of)", "(finished)"

Stretches = dict[str, list[tuple[int, Variable]]]  # by name, each with its offset


class Journal:
    """Inside `with`, a thread of its own writes what the replicates hand in."""

    def __init__(self, folder: ResultFolder, code: Callable[[], Mapping[str, str]]) -> None:
        self.folder, self.code = folder, code
        self.round = 0  # of saving
        self.failure: Exception | None = None
        self.lock, self.closed = threading.Lock(), threading.Event()
        self.writer = threading.Thread(target=self._keep_writing)
        self.unwritten: list[Variables] = []
        self.states: dict[int, Variables] = {}
        # What earlier attempts left.
        self.finished: dict[int, Variables] = {}
        self.stretches: dict[int, Stretches] = defaultdict(lambda: defaultdict(list))
        for path in self.path.glob("piece-*.npz") if folder.pieces() else ():
            for group in read_piece(path):
                self._sort_in(group)

    @cached_property
    def path(self) -> Path:
        """Claimed when first needed: most runs end sooner than their code can be digested."""
        return self.folder.claim_pieces(self.code())

    def __enter__(self) -> Self:
        self.writer.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.closed.set()
        self.writer.join()
        with suppress(OSError, InputError):  # the first error says more
            if kind is InputError:  # such as a learner that diverged, which would do so again
                self.folder.remove_pieces()
            elif kind is not None:
                self._write()
        self.unwritten = []  # it would keep its memory from the result

    def _sort_in(self, group: Variables) -> None:
        (role,) = group.keys() & {HISTORY, STATE, FINISHED}
        for row, replicate in enumerate(group[role].values.tolist()):
            own = {key: Variable(v.dims, v.values[row : row + 1]) for key, v in group.items()}
            if role == STATE:
                self.states[replicate] = own
            elif role == FINISHED:
                self.finished[replicate] = own
            else:
                del own[HISTORY]
                for key, variable in own.items():
                    name, _, offset = key.partition("@")
                    self.stretches[replicate][name].append((int(offset), variable))

    def _keep_writing(self) -> None:
        while not self.closed.wait(self._interval() - NOTICE_SECONDS):
            self.round += 1
            if self.closed.wait(NOTICE_SECONDS):
                return
            try:
                self._write()
            except (OSError, InputError, MemoryError) as error:
                self.failure = error
                return

    def _interval(self) -> float:
        with self.lock:
            sizes = [sum(v.values.nbytes for v in state.values()) for state in self.states.values()]
        return max(SECONDS, max(sizes, default=0) / STATE_BYTES_PER_SECOND)

    def _write(self) -> None:
        with self.lock:
            groups, states = list(self.unwritten), list(self.states.values())
        if not groups:
            return
        self.folder.lock.confirm()
        write_piece(self.path, groups)
        write_piece(self.path, states, "states")
        with self.lock:
            del self.unwritten[: len(groups)]


class Page:
    """One replicate's part of a journal."""

    def __init__(self, journal: Journal, replicate: int) -> None:
        self.journal, self.replicate = journal, replicate
        self.round = journal.round
        # How much of each variable's history has been handed in.
        self.lengths: dict[str, int] = {}
        self.chunks: dict[str, int] = {}

    def finished(self) -> Variables | None:
        """All of its variables, if an earlier attempt finished it."""
        return self._assembled(self.journal.finished.pop(self.replicate, None))

    def pause(self) -> Pause | None:
        """Where an earlier attempt last saved it."""
        state = self._assembled(self.journal.states.get(self.replicate))
        if state is None:
            return None
        self.chunks = dict.fromkeys(self.lengths, 1)
        return Pause({name: [state.pop(name)] for name in self.lengths}, state)

    def is_due(self) -> bool:
        self._check()
        return self.round < self.journal.round

    def save(self, pause: Pause) -> None:
        """Hand in the state, and whatever of the history is new."""
        self.round = self.journal.round
        news, latest = self._labelled(HISTORY), self._labelled(STATE)
        for name, chunks in pause.history.items():
            offset = self.lengths.get(name, 0)
            if new := chunks[self.chunks.get(name, 0) :]:
                news[f"{name}@{offset}"] = stretch = joined(new)
                self.chunks[name] = len(chunks)
                self.lengths[name] = offset + stretch.values.shape[1]
            dims, values = chunks[-1]
            latest[f"{name}@{self.lengths[name]}"] = Variable(dims, values[:, :0])
        latest |= {name: Variable(v.dims, v.values.copy()) for name, v in pause.state.items()}
        with self.journal.lock:
            self.journal.unwritten.append(news)
            self.journal.states[self.replicate] = latest

    def finish(self, variables: Variables) -> None:
        self._check()
        rest = self._labelled(FINISHED)
        for name, variable in variables.items():
            if offset := self.lengths.get(name):
                rest[f"{name}@{offset}"] = Variable(variable.dims, variable.values[:, offset:])
            else:
                rest[name] = variable
        with self.journal.lock:
            self.journal.unwritten.append(rest)
            self.journal.states.pop(self.replicate, None)

    def _check(self) -> None:
        if self.journal.failure is not None:
            raise self.journal.failure

    def _labelled(self, role: str) -> Variables:
        return {role: Variable((), np.array([self.replicate]))}

    def _assembled(self, last: Variables | None) -> Variables | None:
        """With the history that comes before it; None if a damaged piece leaves a gap."""
        if last is None:
            return None
        variables, lengths = {}, {}
        stretches = self.journal.stretches.pop(self.replicate, {})
        for key, variable in last.items():
            name, _, offset = key.partition("@")
            if offset:
                lengths[name] = int(offset)
                earlier = _up_to(stretches.pop(name, []), lengths[name])
                if earlier is None:
                    return None
                variable = Variable(variable.dims, np.concatenate([*earlier, variable.values], 1))
            if name not in (STATE, FINISHED):
                variables[name] = variable
        self.lengths = lengths
        return variables


def _up_to(stretches: list[tuple[int, Variable]], length: int) -> list[np.ndarray] | None:
    """The first `length` steps, from stretches that may overlap; None if some are missing."""
    parts, reached = [], 0
    for offset, variable in sorted(stretches, key=lambda stretch: stretch[0]):
        if offset <= reached:
            parts.append(variable.values[:, reached - offset : length - offset])
            reached += parts[-1].shape[1]
    return parts if reached == length else None
