"""`lawgold infer`."""

import hashlib
import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.files import check_exists, check_writable
from lawgold.cli.options import FigureFormat, Format, Json, Out, Overwrite, Workers
from lawgold.cli.reading import as_typed, data_in, reads_tables
from lawgold.results.folder import LONGEST_LABEL, Contents, Folder, Work
from lawgold.tables.options import TableOptions

if TYPE_CHECKING:
    from lawgold.observers.learning.inference import Inference, Inferences


@reads_tables
def command(
    tables: Annotated[
        list[Path],
        typer.Argument(metavar="TABLE...", help="Trials, in order: text, xlsx, .mat or RESULT.nc."),
    ],
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Fit each label, or each file, apart. May be repeated."
        ),
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The sessions. By default session or day, and each file."
        ),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", show_default="law-gold", help="A rule to fit, or all. May be repeated."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Hold an MT parameter. May be repeated."),
    ] = None,
    train: Annotated[
        str | None,
        typer.Option(metavar="N|SHARE", help="Fit only the first trials, and forecast the rest."),
    ] = None,
    cohort: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE", help="Earlier subjects, as the prior. May be repeated."),
    ] = None,
    forecast: Annotated[
        int | None, typer.Option(metavar="N", help="Forecast N trials beyond the table's last.")
    ] = None,
    criterion: Annotated[
        float | None, typer.Option(metavar="ACCURACY", help="Forecast the trials that it takes.")
    ] = None,
    block: Annotated[
        int | None, typer.Option(metavar="N", help="Trials in a block of the bands; up to 500.")
    ] = None,
    confidence: Annotated[float, typer.Option(metavar="P", help="Of the intervals.")] = 0.95,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the forecast.")] = 0,
    workers: Workers = None,
    as_json: Json = False,
    out: Out = None,
    overwrite: Overwrite = False,
    figure_format: FigureFormat = Format.png,
    **reading: object,
) -> None:
    """Fit the learning model to an observer, compare rules, and forecast its training.

    It writes infer.json, infer.csv, result.nc, a figure, and experiment.toml, which is the MT
    learner as the observer is now. With --json it does so only for --out.
    A COLUMN is a heading, a position from 1, or none.
    """
    from lawgold.experiment.reading import parse_settings
    from lawgold.observers.learning.options import Options

    held = parse_settings(settings)
    # So that bad options are refused before any library loads.
    Options.of(rule, held, train, forecast, criterion, block, confidence, seed, workers)
    TableOptions.of(reading)
    check_exists(*tables, *cohort or ())
    saving = bool(out or not as_json)
    if saving:
        check_writable(out or Path("runs"))

    found = lg.infer(
        data_in(tables),
        by=by or None,
        session=session,
        rule=rule,
        set=held,
        train=train,
        cohort=data_in(cohort) if cohort else None,
        forecast=forecast,
        criterion=criterion,
        block=block,
        confidence=confidence,
        seed=seed,
        workers=workers,
        **reading,  # type: ignore[arg-type]
    )
    values = [one.to_dict() for one in found] if isinstance(found, list) else found.to_dict()
    text = json.dumps(values, indent=2)
    print(text if as_json else as_typed(str(found)))
    if not saving:
        return
    work = Work.of("infer", {"digest": hashlib.sha256(text.encode()).hexdigest()[:16]})
    folder = Folder(out or work.default_folder(f"infer-{tables[0].stem}"), work, overwrite)
    files = {"infer.json": text + "\n", **_files(found, figure_format)}
    for path in (folder.path / name for name in files):
        if path.exists() and any(map(path.samefile, [*tables, *(cohort or ())])):
            raise InputError(f"{path} is the table itself. Choose another --out.")
    folder.write(files)
    names = ", ".join(dict.fromkeys(name.partition("/")[0] for name in files))
    print(f"Wrote {names} to {folder.path}", file=sys.stderr)


def _files(found: "Inference | Inferences", figure_format: str) -> dict[str, Contents]:
    from functools import partial

    from lawgold.cli.outputs import figure_files
    from lawgold.experiment import to_toml
    from lawgold.results import netcdf

    result = found.to_dataset()
    files: dict[str, Contents] = {
        "infer.csv": lg.export.csv_text(found.to_frame()),
        "result.nc": partial(netcdf.write, result),
        **figure_files({"summary": lg.plot.inference(result)}, figure_format),
    }
    subjects = found if isinstance(found, list) else [found]
    for one, name in zip(subjects, _experiment_names(subjects), strict=True):
        if one.experiment:
            files[name] = to_toml(one.experiment)
            folder = name.removesuffix(Path(name).name)
            files |= {folder + file.saved_as: file.contents for file in one.experiment.files()}
    return files


def _experiment_names(subjects: "list[Inference]") -> list[str]:
    """After the subjects' labels, and numbered too if any two would share a file."""
    if not subjects[0].group:
        return ["experiment.toml"]
    names = [re.sub(r"\W+", "-", one.label).strip("-")[:LONGEST_LABEL] for one in subjects]
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return [f"experiments/{name}.toml" for name in names]
