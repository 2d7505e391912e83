"""`lawgold fit`."""

import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.files import check_exists, check_writable
from lawgold._support.status import THRESHOLD_ACCURACY
from lawgold.cli.options import FigureFormat, Format, Json, Out, Overwrite
from lawgold.observers.psychometrics.options import Options
from lawgold.results.folder import Folder, Work

MOST_IN_FULL = 4  # more fits than this are printed as a table


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column of {meaning}.")


def command(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="Trials or counts: CSV, TSV, xlsx or RESULT.nc.")
    ],
    curve: Annotated[str, typer.Option(metavar="logistic|weibull", help="The curve.")] = "logistic",
    lapse: Annotated[str, typer.Option(metavar="X|free", help="The ceiling is 1 - lapse.")] = "0",
    by: Annotated[list[str] | None, _column("labels, each fitted apart. May be repeated")] = None,
    block: Annotated[int | None, typer.Option(metavar="N", help="Fit every N trials.")] = None,
    level: Annotated[str | None, _column("stimulus levels")] = None,
    correct: Annotated[str | None, _column("outcomes, or of numbers correct")] = None,
    total: Annotated[str | None, _column("numbers of trials, in a table of counts")] = None,
    choice: Annotated[str | None, _column("choices, to fit a logistic with a bias")] = None,
    side: Annotated[str | None, _column("stimulus sides, which sign the levels")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    accuracy: Annotated[
        float,
        typer.Option(metavar="P", show_default="0.816", help="The accuracy at the threshold."),
    ] = THRESHOLD_ACCURACY,
    bootstrap: Annotated[int, typer.Option(metavar="N", help="Samples; 0 for none.")] = 1000,
    confidence: Annotated[float, typer.Option(metavar="P", help="Of the intervals.")] = 0.95,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the bootstrap.")] = 0,
    model: Annotated[
        Path | None, typer.Option(metavar="RESULT.nc", help="Draw a run's test in the figure.")
    ] = None,
    as_json: Json = False,
    out: Out = None,
    overwrite: Overwrite = False,
    figure_format: FigureFormat = Format.png,
) -> None:
    """Fit a psychometric curve to an observer's trials or counts.

    It writes fit.json, fit.csv and a figure. With --json it does so only for --out or --model.
    """
    rate: Any = lapse.lower()
    with suppress(ValueError):
        rate = float(lapse)
    options = Options(curve.lower(), rate, accuracy, bootstrap, confidence, seed, block)
    check_exists(table, model)
    saving = bool(out or model or not as_json)
    if saving:
        check_writable(out or Path("runs"))

    run = lg.load(model) if model else None
    data = lg.load(table) if table.suffix.lower() == ".nc" or table.is_dir() else table
    columns: dict[str, Any] = {
        "level": level,
        "correct": correct,
        "total": total,
        "choice": choice,
        "side": side,
    }
    result = lg.fit(data, by=by or None, sheet=sheet, **columns, **vars(options))

    fits = result if isinstance(result, list) else [result]
    records = [fit.to_dict() | ({"model": str(model)} if model else {}) for fit in fits]
    text = json.dumps(records if fits is result else records[0], indent=2)
    print(text if as_json else _report(result, fits))
    if saving:
        _save(result, text, run, table, out, overwrite, figure_format)


def _report(result: Any, fits: list[Any]) -> str:
    first = fits[0]
    used = ", ".join(f"{role} = {heading}" for role, heading in first.columns.items())
    head = f"Columns: {used}\nRows skipped for a missing value: {first.skipped:,}\n\n"
    if len(fits) <= MOST_IN_FULL:
        return f"{head}{result}"
    frame = result.to_frame()
    estimates = [*first.parameters, "threshold", "threshold_low", "threshold_high"]
    shown = frame[["trials", *estimates, "deviance", "p_value", "failed_samples", "status"]]
    if first.options.lapse != "free":
        shown = shown.drop(columns="lapse")
    shown.index = [fit.label for fit in fits]
    notes = sorted({f"{fit.status.label}: {fit.message}" for fit in fits if fit.status})
    return "\n".join([head + shown.to_string(float_format="{:.4g}".format, na_rep="-"), *notes])


def _save(
    result: Any, text: str, run: Any, table: Path, out: Path | None, overwrite: bool, ending: str
) -> None:
    from lawgold.cli.outputs import figure_files

    work = Work.of("fit", {"digest": hashlib.sha256(text.encode()).hexdigest()[:16]})
    folder = Folder(out or work.default_folder(f"fit-{table.stem}"), work, overwrite)
    files = {
        "fit.json": text + "\n",
        "fit.csv": lg.export.csv_text(result.to_frame()),
        **figure_files({"fit": lg.plot.fit(result, model=run)}, ending),
    }
    for path in (folder.path / name for name in files):
        if path.exists() and path.samefile(table):
            raise InputError(f"{path} is the table itself. Choose another --out.")
    folder.write(files)
    print(f"Wrote fit.json, fit.csv and fit.{ending} to {folder.path}", file=sys.stderr)
