"""What the commands make from a result: its figures, and its comparison with the theory."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import lawgold as lg
from lawgold.experiment import Experiment
from lawgold.results.folder import Contents, Folder
from lawgold.results.result_folder import PIECES, ResultFolder
from lawgold.theory.meanfield.coverage import concerns

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

COMPARISON = "comparison.csv"


def derived_names(figure_format: str, simulated: Iterable[Experiment] = ()) -> tuple[str, ...]:
    """The files that a command may make from its result."""
    figures = f"summary.{figure_format}", f"spikes.{figure_format}"
    return (*figures, COMPARISON) if any(map(concerns, simulated)) else figures


@contextmanager
def resumable(folder: ResultFolder) -> Iterator[None]:
    """After Ctrl-C or a full disk, say how to go on."""
    try:
        yield
    except (KeyboardInterrupt, OSError):
        if PIECES in folder.names():
            note = f"Finished work is in {folder.path}. The same command resumes it."
            print(note, file=sys.stderr)
        raise


def figure_files(figures: Mapping[str, "Figure"], figure_format: str) -> dict[str, Contents]:
    return {
        f"{name}.{figure_format}": partial(lg.plot.save, figure) for name, figure in figures.items()
    }


def write_figures(
    result: "xr.Dataset", folder: Folder, figure_format: str, prefix: str = ""
) -> list[Path]:
    """Draw a result's main figure into a folder, and that of its spikes if it has any."""
    figures = {f"{prefix}summary": lg.plot.summary(result)}
    if lg.plot.has_spikes_summary(result):
        figures[f"{prefix}spikes"] = lg.plot.spikes_summary(result)
    return folder.write(figure_files(figures, figure_format))


def write_comparison(result: "xr.Dataset", folder: Folder) -> tuple["pd.DataFrame | None", str]:
    """Write `comparison.csv` if the theory applies. Gives that table, and what it leaves out."""
    from lawgold.theory.meanfield.comparison import theory_for

    prediction, why_not = theory_for(result)
    if prediction is None:
        return None, why_not
    table = lg.compare(result, prediction)
    folder.write({COMPARISON: lg.export.csv_text(table)})
    return table, why_not
