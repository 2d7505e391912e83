"""A folder with one result in it, and with the pieces that unfinished work resumes from."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lawgold._support.errors import InputError
from lawgold.experiment import Experiment, fingerprint
from lawgold.experiment.grid import Grid
from lawgold.experiment.reading import read_layers
from lawgold.results.folder import (
    REPLACE,
    Contents,
    Entry,
    Folder,
    Work,
    file_digest,
    read_record,
    work_behind,
)

if TYPE_CHECKING:
    import xarray as xr

RESULT, EXPERIMENT, SUMMARY, PIECES = "result.nc", "experiment.toml", "summary.csv", "pieces"
UNFINISHED = f"{PIECES}/.piece-*"


class ResultFolder(Folder):
    """The folder of a run, a scan or a prediction. Entering it refuses what `write_result` would.

    `plan` is what is to be computed, and `derived` names the files that will be made from it.
    """

    work: Work

    def __init__(
        self,
        path: str | Path,
        work: Work,
        plan: Experiment | Grid,
        overwrite: bool = False,
        derived: tuple[str, ...] = (),
    ) -> None:
        super().__init__(path, work, overwrite)
        self.plan, self.derived = plan, derived
        self._checked = False

    def __enter__(self) -> Self:
        super().__enter__()
        if not self._checked:
            try:
                self._check_pieces()
                experiment = [] if self._has_users_experiment() else [EXPERIMENT]
                self.check(RESULT, SUMMARY, *experiment, *self.derived)
            except BaseException:
                self.__exit__()
                raise
            self._checked = True
        return self

    def claim_pieces(self, code: Mapping[str, str]) -> Path:
        """Where to keep finished work. All that is left there came from this work and `code`."""
        entries = read_record(self.path)
        saved = entries[PIECES].code if self._has_own_pieces() else {}
        changed = [name for name in code if name in saved and saved[name] != code[name]]
        if changed and not self.overwrite:
            name = changed[0]
            raise InputError(
                f"{self.path} holds work from different code: it used {name} {saved[name]}, "
                f"not {code[name]}. {REPLACE}"
            )
        if changed or not self._has_own_pieces():
            self.remove_pieces()
            saved = {}
        for unfinished in self.path.glob(UNFINISHED):
            unfinished.unlink()
        self.write_record(entries | {PIECES: Entry(self.work, code={**saved, **code})})
        return self.path / PIECES

    def remove_pieces(self) -> None:
        self.lock.confirm()
        for piece in *self.pieces(), *self.path.glob(UNFINISHED):
            piece.unlink()
        with suppress(OSError):  # it is absent, or has something of the user's
            (self.path / PIECES).rmdir()

    def write_result(self, result: "xr.Dataset") -> None:
        """Write the result, its summary, and its experiment with the tables that this read.

        An earlier result of the same work that has anything more is kept, as `result-1.nc`.
        """
        from lawgold.results import netcdf
        from lawgold.results.description import experiment_files
        from lawgold.results.export import csv_text
        from lawgold.results.files import load
        from lawgold.results.summaries import summary_table

        files: dict[str, Contents] = {
            RESULT: partial(netcdf.write, result),
            **experiment_files(result),
            SUMMARY: csv_text(summary_table(result)),
        }
        with self:
            if self._has_users_experiment():
                del files[EXPERIMENT]
            outdated = work_behind(self.path / RESULT)
            if outdated == self.work:
                earlier = load(self.path / RESULT)
                if earlier.equals(result):
                    outdated = None
                elif not _covers(result, earlier):
                    names = (self.path / f"result-{number}.nc" for number in count(1))
                    (self.path / RESULT).rename(next(name for name in names if not name.exists()))
                del earlier  # it may be large
            self.write(files)
            if outdated is not None:
                self._remove_files_of(outdated)
            if not self._has_own_pieces():
                self.remove_pieces()

    def names(self) -> list[str]:
        """What this work has written, or keeps up, in the folder."""
        names = [*(Path(name).parts[0] for name in self.written), EXPERIMENT, PIECES]
        return [name for name in dict.fromkeys(names) if (self.path / name).exists()]

    def _remove_files_of(self, work: Work) -> None:
        """What was made from a replaced result would pass for the new one's."""
        for name, entry in read_record(self.path).items():
            outdated = entry.work == work and name not in self.written
            if outdated and file_digest(self.path / name) in entry.digests:
                (self.path / name).unlink()
                with suppress(OSError):  # as long as they are empty
                    for folder in Path(name).parents[:-1]:
                        (self.path / folder).rmdir()

    def pieces(self) -> list[Path]:
        return list(self.path.glob(f"{PIECES}/piece-*.npz"))

    def _has_own_pieces(self) -> bool:
        saved = read_record(self.path).get(PIECES)
        return saved is not None and saved.work == self.work and bool(self.pieces())

    def _check_pieces(self) -> None:
        if self.pieces() and not (self.overwrite or self._has_own_pieces()):
            saved = read_record(self.path).get(PIECES)
            other = self.work.unlike(saved.work) if saved else "an unknown scan"
            raise InputError(f"{self.path} holds {PIECES} of {other}. {REPLACE}")

    def _has_users_experiment(self) -> bool:
        """Whether the experiment file is the user's, perhaps with comments, and says the same."""
        path = self.path / EXPERIMENT
        if not path.is_file() or work_behind(path) is not None:
            return False
        try:
            values, axes = read_layers(path)
            if isinstance(self.plan, Grid):
                return Grid(values, axes).fingerprint() == self.plan.fingerprint()
            found = Experiment(**values).resolved()
            return not axes and fingerprint(found) == fingerprint(self.plan)
        except InputError:
            return False


def _covers(new: "xr.Dataset", old: "xr.Dataset") -> bool:
    """Whether a result has every number of an earlier one, under the same labels."""
    import numpy as np

    from lawgold._support.status import Status

    old = old.drop_vars("failure", errors="ignore")
    if new.precision.dims != old.precision.dims or set(old.data_vars) - set(new.data_vars):
        return False
    if "condition" in old.dims and _steps(old, "condition") != _steps(new, "condition"):
        return False
    status = old.status.isel(condition=0, missing_dims="ignore")  # a learner fails in all of them
    front = status.dims
    places = []
    for dim in front:
        steps = {step: place for place, step in enumerate(_steps(new, dim))}
        if not set(_steps(old, dim)) <= set(steps):
            return False
        places.append([steps[step] for step in _steps(old, dim)])
    finished = status.values != Status.FAILED
    for name, array in old.data_vars.items():
        if new[name].dims != array.dims or any(new.sizes[d] < n for d, n in array.sizes.items()):
            return False
        corner = tuple(map(slice, array.shape[len(front) :]))  # longer cells pad the others
        found = new[name].values[np.ix_(*places) + corner]
        if not np.array_equal(found[finished], array.values[finished], equal_nan=True):
            return False
    return True


def _steps(result: "xr.Dataset", dim: object) -> list[tuple[object, ...]]:
    """The labels of each step along a dimension, with those of any keys tied to it."""
    tied = sorted(str(name) for name, labels in result.coords.items() if labels.dims == (dim,))
    return list(zip(*(result[name].values.tolist() for name in tied), strict=True))
