"""The folder that a command fills: `result.nc`, `experiment.toml`, `summary.csv` and figures."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lawgold._support.errors import InputError
from lawgold._support.files import check_writable, write_text

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

RESULT_FILES = "result.nc", "experiment.toml", "summary.csv"
SCAN_FILES = *RESULT_FILES, "scan.json", "pieces"
COMPARISON = "comparison.csv"
FIGURES = tuple(f"{name}.{end}" for name in ("summary", "spikes") for end in ("png", "pdf", "svg"))
DERIVED = "summary.csv", COMPARISON, *FIGURES
REPLACE = "Choose another folder with --out, or replace it with --overwrite."


def default_folder(label: str, fingerprint: str) -> Path:
    name = re.sub(r"\W+", "-", label).strip("-")[:60] or "run"
    return Path("runs") / f"{name}-{fingerprint[:8]}"


def check_folder(folder: Path, fingerprint: str, kind: str, overwrite: bool) -> None:
    """Refuse, before any work, a folder that is unwritable or that holds something else."""
    check_writable(folder)
    if overwrite:
        return
    if (folder / "result.nc").exists():
        from lawgold.results.files import load_attributes

        try:
            saved = load_attributes(folder / "result.nc")
        except InputError as error:
            raise InputError(f"{error} {REPLACE}") from None
        if (saved.get("fingerprint"), saved.get("kind")) != (fingerprint, kind):
            raise InputError(f"{folder} holds a different result. {REPLACE}")
    elif others := [n for n in ("experiment.toml", *DERIVED) if (folder / n).exists()]:
        raise InputError(f"{folder} already holds a file named {others[0]}. {REPLACE}")


def write_result(result: "xr.Dataset", folder: Path, overwrite: bool) -> None:
    from lawgold.results.export import csv_text
    from lawgold.results.files import save
    from lawgold.results.summaries import summary_table

    save(result, folder / "result.nc", overwrite)
    if overwrite:  # what was made from the replaced result would pass for this one's
        for name in DERIVED:
            (folder / name).unlink(missing_ok=True)
    if overwrite or not (folder / "experiment.toml").exists():  # it may have the user's comments
        write_text(folder / "experiment.toml", result.attrs["experiment"])
    write_text(folder / "summary.csv", csv_text(summary_table(result)))


def write_figures(result: "xr.Dataset", folder: Path, ending: str, prefix: str = "") -> list[Path]:
    """Draw a result's main figure into a folder, and that of its spikes if it has any."""
    from lawgold import plot

    draws: dict[str, Any] = {"summary": plot.summary}
    if plot.has_spikes_summary(result):
        draws["spikes"] = plot.spikes_summary
    return [plot.save(draw(result), folder / f"{prefix}{n}.{ending}") for n, draw in draws.items()]


def write_comparison(result: "xr.Dataset", folder: Path) -> tuple["pd.DataFrame | None", str]:
    """Write `comparison.csv` if the theory applies. Gives that table, and what it leaves out."""
    from lawgold.results.export import csv_text
    from lawgold.theory.meanfield.comparison import compare, theory_for

    prediction, why_not = theory_for(result)
    if prediction is None:
        if result.attrs["kind"] == "scan":  # it would be of an earlier grid
            (folder / COMPARISON).unlink(missing_ok=True)
        return None, why_not
    table = compare(result, prediction)
    write_text(folder / COMPARISON, csv_text(table))
    return table, why_not
