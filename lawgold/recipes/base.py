"""What a recipe is. Every module of this package may define some, with `@recipe`.

Such a module imports heavy libraries inside its functions, so that listing them is quick.
"""

import hashlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lawgold as lg
from lawgold._support.errors import InputError, nearest
from lawgold._support.files import check_writable, write_text
from lawgold._support.text import normal_key, normal_word
from lawgold.experiment import Experiment, fingerprint
from lawgold.experiment.axes import storable
from lawgold.experiment.grid import Grid
from lawgold.results import folder as outputs
from lawgold.simulation.scans.checks import check_scan

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure


@dataclass
class Report:
    """What a recipe found. Figures and tables are saved under their names, and tables printed."""

    figures: dict[str, "Figure"]
    tables: dict[str, "pd.DataFrame"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # `reproduce` fills these in.
    results: dict[str, "xr.Dataset"] = field(default_factory=dict, repr=False)
    files: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        shown = {"index": False, "float_format": "{:.4g}".format, "na_rep": "-"}
        tables = [f"{name}\n{_flat(t).to_string(**shown)}" for name, t in self.tables.items()]
        return "\n\n".join([*tables, "\n".join(self.notes + self.failures)]).strip()

    def paths(self, folder: Path, figure_format: str) -> dict[Path, Any]:
        tables = {folder / f"{name}.csv": table for name, table in self.tables.items()}
        return tables | {folder / f"{n}.{figure_format}": one for n, one in self.figures.items()}

    def save(self, folder: Path, figure_format: str = "png") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for path, item in self.paths(folder, figure_format).items():
            if path.suffix == ".csv":
                write_text(path, lg.export.csv_text(_flat(item)))
            else:
                lg.plot.save(item, path)
            self.files.append(path)


def _flat(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.reset_index() if any(table.index.names) else table


@dataclass
class Bench:
    """Where a recipe does its work: with the user's changes, workers and folder."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    workers: int | None = None
    client: Any = None
    out: Path | None = None
    overwrite: bool = False
    results: dict[str, "xr.Dataset"] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def experiment(self, base: Experiment) -> Experiment:
        """A recipe's experiment with the user's changes."""
        return base.replace(self.changes)

    def as_published(self, base: Experiment) -> bool:
        """Whether the user's changes leave the expected values as they are."""
        free = dict.fromkeys(("name", "seed", "replicates", "record"))
        return self.experiment(base).to_dict() | free == base.to_dict() | free

    def run(self, name: str, base: Experiment) -> "xr.Dataset":
        """`lg.run` with the user's changes, saved under `name`."""
        experiment = self.experiment(base)
        if self.out is not None:
            digest = fingerprint(experiment.resolved())
            outputs.check_folder(self.out / name, digest, "run", self.overwrite)
        self.results[name] = result = lg.run(experiment, workers=self.workers)
        if self.out is not None:
            outputs.write_result(result, self.out / name, self.overwrite)
            self.files.append(self.out / name)
        return result

    def scan(
        self, name: str, base: Experiment, axes: Mapping[Any, Any], **options: Any
    ) -> "xr.Dataset":
        """`lg.scan` with the user's changes, saved under `name`; "" is the folder itself."""
        grid = Grid(self.experiment(base).given(), axes)
        for key in set(grid.keys.values()).intersection(map(normal_key, self.changes)):
            raise InputError(f"this recipe scans {key}, so it cannot be set. Use lawgold scan.")
        check_scan(grid)

        from lawgold.simulation.scans.driver import scan_grid
        from lawgold.simulation.scans.report import FIGURE_MODULES, failures

        out = None if self.out is None else self.out / name
        options |= {"overwrite": self.overwrite, "needed_next": FIGURE_MODULES}
        result = scan_grid(grid, self.workers, self.client, out, **options)
        self.results[name or "scan"] = result
        self.failures += failures(result)
        if out is not None:
            self.files += [out] if name else [out / file for file in outputs.SCAN_FILES]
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


def default_folder(name: str, changes: Mapping[str, Any]) -> Path:
    text = repr((lg.__version__, sorted(changes.items())))
    return outputs.default_folder(normal_word(name), hashlib.sha256(text.encode()).hexdigest())


def reproduce(
    name: str,
    changes: Mapping[str, Any] | None = None,
    *,
    workers: int | None = None,
    client: Any = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    figure_format: str = "png",
) -> Report:
    """Run a recipe, with any changes such as `{"replicates": 10}`. Nothing is saved without `out`.

    The report has `figures`, `tables`, `notes` and the `results` behind them, and prints as text.
    """
    known = recipes()
    if normal_word(name) not in known:
        raise InputError(f"there is no recipe {name}. {nearest(name, known)}")
    bench = Bench(
        changes or {}, workers, client, Path(out).expanduser() if out else None, overwrite
    )
    if bench.out is not None:
        check_writable(bench.out)
    report = known[normal_word(name)](bench)
    report.results = bench.results | report.results
    report.files, report.failures = bench.files, bench.failures
    if bench.out is not None:
        _save(report, normal_word(name), bench, bench.out, figure_format)
    return report


def _save(report: Report, name: str, bench: Bench, folder: Path, figure_format: str) -> None:
    """Replace only what the same recipe wrote, perhaps with other replicates."""
    settings = sorted(
        f"{k}={storable(k, v)}" for k, v in bench.changes.items() if k != "replicates"
    )
    note, text = folder / "recipe.txt", "\n".join([name, *settings, ""])
    ours = bench.overwrite or (note.exists() and lg.export.holds(note, text))
    for path in filter(Path.exists, [] if ours else [note, *report.paths(folder, figure_format)]):
        raise InputError(f"{folder} already holds another {path.name}. {outputs.REPLACE}")
    folder.mkdir(parents=True, exist_ok=True)
    write_text(note, text)
    report.save(folder, figure_format)
    report.files.append(note)
