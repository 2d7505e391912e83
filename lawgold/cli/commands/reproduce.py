"""`lawgold reproduce`."""

import sys
from typing import Annotated

import typer

from lawgold.cli import options


def command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A recipe.")] = None,
    settings: options.Settings = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Run a published experiment and compare it with the reference. With no name, list them."""
    from lawgold.experiment.reading import parse_settings
    from lawgold.recipes.base import default_folder, listing, reproduce

    if name is None:
        print(listing())
        return
    changes = parse_settings(settings)
    folder = out or default_folder(name, changes)
    report = reproduce(
        name,
        changes,
        workers=workers,
        client=scheduler,
        out=folder,
        overwrite=overwrite,
        figure_format=figure_format,
    )

    from lawgold.cli.reports import print_files

    print(report, end="\n\n")
    print_files(folder, (str(path.relative_to(folder)) for path in report.files))
    if report.failures:
        print("error: some learners failed, for the reasons above.", file=sys.stderr)
        raise typer.Exit(1)
