"""A grid of experiments: one for each combination of the values on some axes."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import Path

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold.experiment.axes import (
    MAX_CELLS,
    Axes,
    Axis,
    Label,
    read_axes,
    shown,
    storable,
    with_overs,
)
from lawgold.experiment.experiment import Experiment
from lawgold.experiment.files import pinned, with_files
from lawgold.experiment.heeding import check_heeded, check_reaches, idle
from lawgold.experiment.identity import batch_key, fingerprint, identity
from lawgold.experiment.layers import merge
from lawgold.experiment.reading import read_layers, saved_text
from lawgold.parameters.base import Values

Coordinates = dict[str, tuple[str, list[Label]]]


class Grid:
    """Every cell of a scan or a prediction, checked and resolved. The last axis varies fastest.

    `values` are an experiment's, as `read_layers` or `Experiment.given` returns them. The grid of
    a result that was `saved` is taken as it is, even if an axis had no effect.

    >>> grid = Grid({}, {"trials": [100, 200], "schedule.target_accuracy": "0.7:0.1:0.9"})
    >>> grid.dims, grid.shape, grid.cells[1].schedule.target
    (('trials', 'target_accuracy'), (2, 3), 0.8)
    """

    def __init__(self, values: Mapping[str, object], axes: Axes, saved: bool = False) -> None:
        self.axes = read_axes(axes)
        self.shape = tuple(len(axis.rows) for axis in self.axes)
        if (size := math.prod(self.shape)) > MAX_CELLS:
            raise InputError(f"this grid has {size:,} cells, but the limit is {MAX_CELLS:,}.")
        self.values = pinned(merge({}, values))
        try:
            self.base = Experiment(**self.values).resolved(scan=True)
        except InputError:  # the axes may supply what is missing
            first = merge(self.values, self._changes([0] * len(self.axes)))
            self.base = Experiment(**first).resolved(scan=True)
        resolved = {"replicates": self.base.replicates, "record": self.base.record}
        self.values = merge(self.values, resolved)
        self.places = list(product(*map(range, self.shape)))
        self.dims, self.coordinates, self.keys = _named(self.axes)
        if not saved:
            self._check_heeded()

    @cached_property
    def cells(self) -> list[Experiment]:
        """Made on demand, because reading one cell of a saved scan should not cost them all."""
        return [self._cell(self.values, place) for place in self.places]

    @cached_property
    def identities(self) -> list[str]:
        return [identity(cell) for cell in self.cells]

    @cached_property
    def batches(self) -> list[list[int]]:
        """The cells that can be trained together. They have the same shapes."""
        alike = defaultdict(list)
        for number, cell in enumerate(self.cells):
            alike[batch_key(cell)].append(number)
        return list(alike.values())

    def _changes(self, place: Sequence[int]) -> Values:
        steps = zip(self.axes, place, strict=True)
        return {k: v for axis, i in steps for k, v in zip(axis.keys, axis.rows[i], strict=True)}

    def _cell(self, values: Mapping[str, object], place: Sequence[int]) -> Experiment:
        try:
            return Experiment(**merge(values, self._changes(place)))
        except InputError as error:
            if not self.axes or str(error).startswith(tuple(self._changes(place))):
                raise
            raise InputError(f"{error} (In the cell {self.label(place)}.)") from None

    def at(self, chosen: Mapping[str, Label]) -> Experiment:
        """The experiment with the labels `chosen` on some of its dimensions."""
        changes: Values = {}
        for dim, axis in zip(self.dims, self.axes, strict=True):
            if dim in chosen:
                labels = self.coordinates[dim][1]
                if chosen[dim] not in labels:
                    raise InputError(f"this scan has no cell with {dim}={chosen[dim]!r}.")
                row = axis.rows[labels.index(chosen[dim])]
                changes |= dict(zip(axis.keys, row, strict=True))
        whole = chosen.keys() >= set(self.dims)  # otherwise the base may supply what is missing
        return Experiment(**merge(self.values if whole else self.base.given(), changes))

    def label(self, place: Sequence[int]) -> str:
        """A cell in words, such as `trials=100, schedule.window=20`."""
        return ", ".join(f"{k}={shown(k, v)}" for k, v in self._changes(place).items())

    def _check_distinct(self, number: int, axis: Axis) -> None:
        slices = defaultdict(list)
        for place, digest in zip(self.places, self.identities, strict=True):
            slices[place[number]].append(digest)
        first: dict[tuple[str, ...], int] = {}
        for step, cells in slices.items():
            if (earlier := first.setdefault(tuple(cells), step)) == step:
                continue
            labels = axis.labels(0)
            for place, cell in zip(self.places, self.cells, strict=True):
                if place[number] in (earlier, step) and (found := idle(cell).get(axis.keys[0])):
                    raise InputError(str(found))
            if self.base.phases and axis.rows[earlier] != axis.rows[step]:
                raise InputError(
                    f"{axis.key} changes none of the phases between {labels[earlier]} and "
                    f"{labels[step]}. Scan it in a phase, as in phases.0.{axis.keys[0]}."
                )
            same = "" if labels[earlier] == labels[step] else f", which {labels[step]} equals"
            raise InputError(f"{axis.key} repeats the value {labels[earlier]}{same}.")

    @cached_property
    def toml(self) -> str:
        """An experiment file that gives this grid again.

        It is resolved, except where that would override what an axis changes: the phases that
        inherit a scanned value, or the defaults that come with a scanned kind.
        """
        written = self.base.to_dict()
        if not self._reruns(written):
            resolved, written = written, {k: storable(k, v) for k, v in self.values.items()}
            for name, value in resolved.items():
                if self._reruns(attempt := {**written, name: value}):
                    written = attempt
        return saved_text({**written, "scan": {a.key: a.to_toml() for a in self.axes}})

    def files(self) -> list[InputFile]:
        """Each file that any cell reads."""
        return list(self._files.values())

    @cached_property
    def _files(self) -> dict[str, InputFile]:
        return {file.saved_as: file for cell in (self.base, *self.cells) for file in cell.files()}

    def fingerprint(self) -> str:
        return fingerprint(self.base, self.coordinates, self.identities)

    def _check_heeded(self) -> None:
        """Refuse a value or an axis that would have no effect."""
        check_reaches(self.values, self.keys.values())
        for number, axis in enumerate(self.axes):
            self._check_distinct(number, axis)
        check_heeded(self.cells)
        if len({cell.condition_names for cell in self.cells}) > 1:
            raise InputError(
                "every cell of a scan needs conditions of the same names, in the same order. To "
                "leave one out of training, give it a share of 0."
            )

    def _reruns(self, values: Mapping[str, object]) -> bool:
        """Whether `values` give the same cells: tried at the ends of axes of numbers."""
        steps = []
        for axis in self.axes:
            labels = axis.labels(0)
            ends = {labels.index(min(labels)), labels.index(max(labels))}
            whole = len(axis.keys) > 1 or isinstance(labels[0], str)
            steps.append(range(len(labels)) if whole else ends)
        cells = dict(zip(self.places, self.identities, strict=True))
        with suppress(InputError):
            found = with_files(values, lambda _, text: self._files.get(str(text), text))
            return all(identity(self._cell(found, at)) == cells[at] for at in product(*steps))
        return False


def read_grid(
    file: Path | None, preset: str | None, settings: list[str] | None, overs: list[str] | None
) -> Grid:
    """The grid of `read_layers`, with `KEY=VALUES` axes laid over its `[scan]` table."""
    values, axes = read_layers(file, preset, settings)
    return Grid(values, with_overs(axes, overs))


def _named(axes: Sequence[Axis]) -> tuple[tuple[str, ...], Coordinates, dict[str, str]]:
    """The dimensions; each coordinate as (dimension, labels); and each coordinate's key."""
    last = {key: key.rpartition(".")[2] for axis in axes for key in axis.keys}
    uses = Counter(last.values())
    names = {key: end if uses[end] == 1 else key.replace(".", "_") for key, end in last.items()}
    dims: list[str] = []
    coordinates: Coordinates = {}
    for axis in axes:
        columns = {names[key]: axis.labels(i) for i, key in enumerate(axis.keys)}
        # Tied keys share a dimension: the first of them that tells the steps apart.
        dim = next((n for n, labels in columns.items() if len(set(labels)) == len(labels)), None)
        if dim is None:
            dim = "_".join(columns)
            texts: list[Label] = [
                ", ".join(map(str, row)) for row in zip(*columns.values(), strict=True)
            ]
            if len(set(texts)) < len(texts):
                texts = [f"{text} ({i})" for i, text in enumerate(texts)]
            columns[dim] = texts
        dims.append(dim)
        coordinates |= {name: (dim, labels) for name, labels in columns.items()}
    return tuple(dims), coordinates, {name: key for key, name in names.items()}
