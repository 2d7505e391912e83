"""`lawgold scan`."""

import sys
from typing import Annotated

import typer

from lawgold.cli import options

Overs = Annotated[
    list[str] | None,
    typer.Option(
        "--over", metavar="KEY=VALUES", help="An axis: 1,2,5 or start:step:stop. May be repeated."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]


def command(
    file: options.File = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    overs: Overs = None,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Train a grid of conditions, with replicates. The same command resumes it."""
    from lawgold import outputs
    from lawgold.experiment.axes import with_overs
    from lawgold.experiment.grid import Grid
    from lawgold.experiment.reading import read_layers
    from lawgold.files import check_writable
    from lawgold.scanning.checks import check_scan
    from lawgold.scanning.identity import folder_digest, identify

    values, axes = read_layers(file, preset, settings)
    grid = Grid(values, with_overs(axes, overs))
    check_scan(grid)
    folder = out or outputs.default_folder(grid.base.label, folder_digest(identify(grid)))
    check_writable(folder)

    from lawgold.scanning.driver import scan_grid
    from lawgold.scanning.report import FIGURE_MODULES, failures, scan_summary, write_comparison

    try:
        result = scan_grid(
            grid, workers, scheduler, folder, overwrite=overwrite, needed_next=FIGURE_MODULES
        )
    except (KeyboardInterrupt, OSError):
        print(f"Finished work is in {folder}. The same command resumes it.", file=sys.stderr)
        raise
    print(scan_summary(result), flush=True)
    tables, theory = write_comparison(result, folder)
    print(f"{'theory':<10} {theory}")
    figure = outputs.write_figure(result, folder, figure_format)
    files = ["result.nc", "experiment.toml", "summary.csv", *tables, figure.name]
    print(f"{'files':<10} {folder}: {', '.join(files)}")
    if lines := failures(result):
        print("\n".join(f"error: {line}" for line in lines), file=sys.stderr)
        raise typer.Exit(1)
