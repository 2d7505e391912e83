"""What a worker does with a job, wherever it runs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba.core.errors import NumbaError

from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment
from lawgold.results.pieces import form
from lawgold.simulation.scans.measures import Measures, measured
from lawgold.simulation.scans.plan import Batch, Job, learner_work
from lawgold.simulation.training import train

Tick = Callable[[float], None]  # called with the work done; it raises CancelledError to stop

# A Dask worker has several threads, but Brian2 and users' classes may keep global state.
_plain_python = threading.Lock()


class Piece(NamedTuple):
    """Finished learners, a row for each; or learners that failed, and why."""

    cells: np.ndarray
    replicates: np.ndarray
    variables: Variables
    failure: str = ""

    @classmethod
    def of(cls, batch: Batch, variables: Variables, failure: str = "") -> "Piece":
        replicates = np.full(len(batch.cells), batch.replicate)
        return cls(np.array(batch.cells), replicates, variables, failure)


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """The same learners in as few pieces as their shapes allow."""
    alike = defaultdict(list)
    for piece in pieces:
        alike[piece.failure, form(piece.variables)].append(piece)
    return [
        Piece(
            np.concatenate([piece.cells for piece in group]),
            np.concatenate([piece.replicates for piece in group]),
            {
                name: Variable(dims, np.concatenate([p.variables[name].values for p in group]))
                for name, (dims, _) in group[0].variables.items()
            },
            group[0].failure,
        )
        for group in alike.values()
    ]


@dataclass
class Trainer:
    """What all the jobs of a scan share. Each worker receives it once."""

    inputs: Inputs
    measures: Measures

    def __call__(self, job: Job, tick: Tick = lambda _: None) -> list[Piece]:
        return joined(piece for batch in job for piece in self._attempt(batch, tick))

    def _attempt(self, batch: Batch, tick: Tick) -> Iterator[Piece]:
        """Train a batch. If it fails, halve it until the cells at fault stand alone."""
        try:
            yield Piece.of(batch, self._train(batch, tick))
        except (CancelledError, NumbaError):  # what does not compile would fail for every learner
            raise
        except Exception as error:
            if half := len(batch.cells) // 2:
                for rows in slice(half), slice(half, None):
                    yield from self._attempt(batch.part(rows), lambda _: tick(0))
            else:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                yield Piece.of(batch, {}, f"{kind}{error}")

    def _train(self, batch: Batch, tick: Tick) -> Variables:
        first = batch.experiments[0]
        per_trial = learner_work(first) / first.work

        def run(experiments: list[Experiment]) -> Variables:
            return train(experiments, batch.replicate, self.inputs, lambda n: tick(n * per_trial))

        with nullcontext() if first.compiled else _plain_python:
            return measured(batch, run, self.measures) if self.measures else run(batch.experiments)
