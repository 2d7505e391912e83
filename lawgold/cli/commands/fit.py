"""`lawgold fit`."""

import hashlib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.files import check_exists, check_writable
from lawgold.cli.options import FigureFormat, Format, Json, Out, Overwrite
from lawgold.cli.reading import as_typed, data_in, is_result, reads_tables
from lawgold.observers.psychometrics.options import Options, or_usual
from lawgold.results.folder import Folder, Work
from lawgold.tables.options import TableOptions

if TYPE_CHECKING:
    import xarray as xr

    from lawgold.observers.psychometrics.estimate import Fit, Fits


@reads_tables
def command(
    tables: Annotated[
        list[Path],
        typer.Argument(metavar="TABLE...", help="Trials or counts: text, xlsx, .mat or RESULT.nc."),
    ],
    curve: Annotated[
        str | None,
        typer.Option(metavar="logistic|weibull", show_default="logistic", help="The curve."),
    ] = None,
    lapse: Annotated[str, typer.Option(metavar="X|free", help="The ceiling is 1 - lapse.")] = "0",
    choices: Annotated[
        int | None,
        typer.Option(
            metavar="M", show_default="2, or a run's", help="The alternatives. Chance is 1/M."
        ),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(metavar="accuracy|choices", help="What to fit, if the table allows both."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Fit each label, or each file, apart. May be repeated."
        ),
    ] = None,
    block: Annotated[int | None, typer.Option(metavar="N", help="Fit every N trials.")] = None,
    accuracy: Annotated[
        float | None,
        typer.Option(metavar="P", show_default="0.816, or a run's", help="That at the threshold."),
    ] = None,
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
    **reading: object,
) -> None:
    """Fit a psychometric curve to an observer's trials or counts.

    It writes fit.json, fit.csv and a figure. With --json it does so only for --out or --model.
    A COLUMN is a heading, a position from 1, or none.
    """
    # Bad options are refused before any library loads, unless that takes a run's own choices.
    if not any(map(is_result, tables)):
        count, usual = or_usual(choices, accuracy)
        Options(curve, lapse, count, measure, usual, bootstrap, confidence, seed, block)
    TableOptions.of(reading)
    check_exists(*tables, model)
    saving = bool(out or model or not as_json)
    if saving:
        check_writable(out or Path("runs"))

    run = lg.load(model) if model else None
    result = lg.fit(
        data_in(tables),
        curve=curve,
        lapse=lapse,
        choices=choices,
        measure=measure,
        by=by or None,
        block=block,
        accuracy=accuracy,
        bootstrap=bootstrap,
        confidence=confidence,
        seed=seed,
        **reading,  # type: ignore[arg-type]
    )

    extra = {"model": str(model)} if model else {}
    if isinstance(result, list):
        text = json.dumps([fit.to_dict() | extra for fit in result], indent=2)
    else:
        text = json.dumps(result.to_dict() | extra, indent=2)
    print(text if as_json else as_typed(str(result)))
    if saving:
        _save(result, text, run, tables, out, overwrite, figure_format)


def _save(
    result: "Fit | Fits",
    text: str,
    run: "xr.Dataset | None",
    tables: list[Path],
    out: Path | None,
    overwrite: bool,
    ending: str,
) -> None:
    from lawgold.cli.outputs import figure_files

    work = Work.of("fit", {"digest": hashlib.sha256(text.encode()).hexdigest()[:16]})
    folder = Folder(out or work.default_folder(f"fit-{tables[0].stem}"), work, overwrite)
    files = {
        "fit.json": text + "\n",
        "fit.csv": lg.export.csv_text(result.to_frame()),
        **figure_files({"fit": lg.plot.fit(result, model=run)}, ending),
    }
    for path in (folder.path / name for name in files):
        if path.exists() and any(map(path.samefile, tables)):
            raise InputError(f"{path} is the table itself. Choose another --out.")
    folder.write(files)
    print(f"Wrote fit.json, fit.csv and fit.{ending} to {folder.path}", file=sys.stderr)
