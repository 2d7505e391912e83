"""What a recipe is. Every module of this package may define some, with `@recipe`.

Such a module imports heavy libraries inside its functions, so that listing them is quick.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lawgold as lg
from lawgold.experiment import Experiment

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


@dataclass
class Bench:
    """Where a recipe does its work: with the user's changes, workers and folder."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    workers: int | None = None
    client: Any = None
    out: Path | None = None

    def experiment(self, base: Experiment) -> Experiment:
        """A recipe's experiment with the user's changes."""
        return base.replace(self.changes)

    def run(self, name: str, base: Experiment) -> "xr.Dataset":
        """`lg.run` with the user's changes, saved under `name`."""
        result = lg.run(self.experiment(base), workers=self.workers)
        if self.out is not None:
            lg.save(result, self.out / name)
        return result

    def scan(self, name: str, base: Experiment, axes: Mapping[Any, Any]) -> "xr.Dataset":
        """`lg.scan` with the user's changes, saved under `name`."""
        out = None if self.out is None else self.out / name
        return lg.scan(
            self.experiment(base), axes, workers=self.workers, client=self.client, out=out
        )


Recipe = Callable[[Bench], Report]
_recipes: dict[str, Recipe] = {}


def recipe(name: str) -> Callable[[Recipe], Recipe]:
    """Register a recipe. The first line of its docstring describes it in the list."""
    return lambda function: _recipes.setdefault(name, function)


def recipes() -> dict[str, Recipe]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"lawgold.recipes.{module.name}")
    return dict(sorted(_recipes.items()))
