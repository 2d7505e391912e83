"""What a recipe is. Every module of this package may define some, with `@recipe`.

Such a module imports heavy libraries inside its functions, so that listing them is quick.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import lawgold as lg
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import ONE_LEARNER, normal_key, normal_word
from lawgold.experiment import Experiment
from lawgold.experiment.axes import Axes, storable
from lawgold.experiment.grid import Grid
from lawgold.results.folder import Contents, Folder, Work, read_record
from lawgold.results.result_folder import ResultFolder
from lawgold.simulation.scans.checks import check_scan, scan_work

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from distributed import Client
    from matplotlib.figure import Figure

    from lawgold.simulation.scans.measures import Measures


@dataclass(repr=False)
class Report:
    """What a recipe found. Figures and tables are saved under their names, and tables printed."""

    figures: dict[str, "Figure"]
    tables: dict[str, "pd.DataFrame"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    text: str = ""  # what is printed in place of the tables, if they are too long
    # `reproduce` fills these in.
    results: dict[str, "xr.Dataset"] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        shown = {"index": False, "float_format": "{:.4g}".format, "na_rep": "-"}
        tables = [f"{name}\n{_flat(t).to_string(**shown)}" for name, t in self.tables.items()]
        return "\n\n".join(
            [*([self.text] if self.text else tables), "\n".join(self.notes + self.failures)]
        ).strip()

    def _ipython_display_(self) -> None:
        """A notebook shows the figures too."""
        from IPython.display import display

        print(self)
        display(*self.figures.values())

    def contents(self, figure_format: str) -> dict[str, Contents]:
        """Its tables and figures, by the names of their files."""
        files: dict[str, Contents] = {}
        for name, table in self.tables.items():
            files[f"{name}.csv"] = lg.export.csv_text(_flat(table))
        for name, figure in self.figures.items():
            files[f"{name}.{figure_format}"] = partial(lg.plot.save, figure)
        return files


def _flat(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.reset_index() if any(table.index.names) else table


@dataclass
class Bench:
    """Where a recipe does its work: with the user's changes, workers and folder."""

    changes: Mapping[str, object] = field(default_factory=dict)
    workers: int | None = None
    client: "Client | str | None" = None
    out: Path | None = None
    overwrite: bool = False
    results: dict[str, "xr.Dataset"] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def experiment(self, base: Experiment) -> Experiment:
        """A recipe's experiment with the user's changes."""
        experiment = base.replace(self.changes)
        if experiment.condition_names != base.condition_names:
            raise InputError("this recipe cannot take [[conditions]] of yours. Use lawgold scan.")
        return experiment

    def as_published(self, base: Experiment) -> bool:
        """Whether the user's changes leave the expected values as they are."""
        free = dict.fromkeys(("name", "seed", "replicates", "record"))
        return self.experiment(base).to_dict() | free == base.to_dict() | free

    def run(self, name: str, base: Experiment) -> "xr.Dataset":
        """`lg.run` with the user's changes, saved under `name`."""
        out = None if self.out is None else self.out / name
        experiment = self.experiment(base)
        result = lg.run(experiment, workers=self.workers, out=out, overwrite=self.overwrite)
        if out is not None:
            self.files.append(out)
        self.results[name] = result
        return result

    def scan(
        self,
        name: str,
        base: Experiment,
        axes: Axes,
        measures: "Measures | None" = None,
    ) -> "xr.Dataset":
        """`lg.scan` with the user's changes, saved under `name`; "" is the folder itself."""
        grid = Grid(self.experiment(base).given(), axes)
        if both := sorted(set(grid.keys.values()) & set(map(normal_key, self.changes))):
            raise InputError(f"this recipe scans {both[0]}, so it cannot be set. Use lawgold scan.")
        check_scan(grid)

        from lawgold.simulation.scans.driver import scan_grid
        from lawgold.simulation.scans.report import FIGURE_MODULES, failures

        folder = None
        if self.out is not None:
            folder = ResultFolder(self.out / name, scan_work(grid), grid, self.overwrite)
        result = scan_grid(
            grid, self.workers, self.client, folder, measures, needed_next=FIGURE_MODULES
        )
        self.results[name or "scan"] = result
        self.failures += failures(result)
        if folder is not None:
            self.files += [folder.path] if name else [folder.path / n for n in folder.names()]
        return result


Recipe = Callable[[Bench], Report]
_recipes: dict[str, Recipe] = {}


def recipe(name: str) -> Callable[[Recipe], Recipe]:
    """Register a recipe. The first line of its docstring describes it in the list."""
    return lambda function: _recipes.setdefault(name, function)


def recipes() -> dict[str, Recipe]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"lawgold.recipes.{module.name}")
    return dict(sorted(_recipes.items()))


def listing() -> str:
    """Each recipe's name, and what it does."""
    width = max(map(len, recipes()))
    about = {name: (f.__doc__ or "").partition("\n")[0] for name, f in recipes().items()}
    return "\n".join(f"{name:<{width}}  {text}" for name, text in about.items())


def default_folder(name: str, changes: Mapping[str, object]) -> Path:
    work = Work.of(normal_word(name), {"version": lg.__version__, **changes})
    return work.default_folder(work.kind)


def reproduce(
    name: str,
    changes: Mapping[str, object] | None = None,
    *,
    workers: int | None = None,
    client: "Client | str | None" = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    figure_format: str = "png",
) -> Report:
    """Run a recipe: a ready-made study, such as a published figure.

    Args:
        name: The recipe. `lawgold reproduce` lists them.
        changes: Parameters to change, such as `{"replicates": 10}`.
        workers: Cores to use. By default all that are allowed.
        client: A Dask client, or a scheduler's address.
        out: A folder for the results, tables and figures. Nothing is saved without it.
        overwrite: Whether to replace files there that came from other work, or were edited.
        figure_format: `png`, `pdf` or `svg`.

    Returns:
        A report with `figures`, `tables`, `notes` and the `results` behind them. It prints as text.
    """
    known, changes = recipes(), changes or {}
    if normal_word(name) not in known:
        raise InputError(f"there is no recipe {name}. {nearest(name, known)}")
    name = normal_word(name)
    folder = _folder(name, changes, out, overwrite) if out else None
    bench = Bench(changes, workers, client, folder.path if folder else None, overwrite)
    report = known[name](bench)
    report.results = bench.results | report.results
    if any(result.sizes["replicate"] == 1 for result in bench.results.values()):
        report.notes.append(ONE_LEARNER)
    report.files, report.failures = bench.files, bench.failures
    if folder:
        report.files += folder.write(report.contents(figure_format))
    return report


def _folder(name: str, changes: Mapping[str, object], out: str | Path, overwrite: bool) -> Folder:
    """Where a report goes. With other replicates, it may replace the recipe's earlier one."""
    settings = {key: storable(key, value) for key, value in changes.items() if key != "replicates"}
    folder = Folder(out, Work.of(name, settings), overwrite)
    # The report's names are not yet known, but will be those that it had before.
    folder.check(*(n for n, entry in read_record(folder.path).items() if entry.work.kind == name))
    return folder
