"""`lawgold export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import lawgold as lg
from lawgold._support.errors import InputError, nearest
from lawgold._support.files import check_exists
from lawgold.cli.options import Overwrite, from_home


def command(
    path: Annotated[Path, typer.Argument(metavar="RESULT.nc", help="A result, or its folder.")],
    counts: Annotated[
        bool,
        typer.Option("--counts", help="Give level, n_correct and n_total, as psignifit takes."),
    ] = False,
    test: Annotated[bool, typer.Option("--test", help="Give the frozen test's counts.")] = False,
    replicate: Annotated[
        int | None, typer.Option(metavar="N", help="Keep one replicate, counted from 0.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep one of the interleaved conditions.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv", callback=from_home, help="Write here, not to standard output."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Give a run's trials as a CSV table."""
    from lawgold.results.folder import Folder

    check_exists(path)
    if out:
        if out.is_dir() or out.suffix.lower() != ".csv":
            raise InputError(f"--out is {out}, but it names a file that ends in .csv.")
        folder = Folder(out.parent, None, overwrite)

    from lawgold.results import export

    result = lg.load(path)
    if replicate is not None:
        if replicate not in (known := result["replicate"].to_numpy().ravel()):
            raise InputError(f"{path} has replicates {known[0]} to {known[-1]}, not {replicate}.")
        result = result.sel(replicate=[replicate])
    if condition is not None:
        if condition not in (names := lg.experiment_of(result).condition_names):
            hint = nearest(condition, names) if names else "It has no conditions."
            raise InputError(f"{path} has no condition {condition}. {hint}")
        result = result.sel(condition=condition)
    text = export.csv_text(export.counts(result, test) if counts or test else export.trials(result))
    if out:
        print(*folder.write({out.name: text}))
    else:
        sys.stdout.write(text)
