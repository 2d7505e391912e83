"""`lawgold run`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold.cli import options


def command(
    file: options.File = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="RESULT.nc", help="Go on training a saved run.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    workers: options.Workers = None,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Train a learner, test it frozen, and save the result with a figure."""
    from lawgold.cli import outputs
    from lawgold.experiment.reading import read_layers
    from lawgold.results.result_folder import ResultFolder
    from lawgold.simulation.planned import PlannedRun

    values, axes = read_layers(file, preset, settings)
    _check_one_cell(axes, settings)
    plan = PlannedRun(values, None if start is None else lg.load(start), workers)
    derived = outputs.derived_names(figure_format, [plan.experiment])
    path = out or plan.work.default_folder(plan.experiment.label)

    with ResultFolder(path, plan.work, plan.experiment, overwrite, derived) as folder:
        from lawgold.cli import reports
        from lawgold.results.summaries import run_summary
        from lawgold.simulation.running import run_into

        with outputs.resumable(folder):
            result = run_into(folder, plan)
        comparison, why_not = outputs.write_comparison(result, folder)
        print(run_summary(result, comparison))
        if comparison is None and outputs.COMPARISON in derived:
            reports.print_row("theory", f"none. {why_not}")
        outputs.write_figures(result, folder, figure_format)
    reports.print_files(folder.path, folder.names())


def _check_one_cell(axes: Mapping[str, object], settings: list[str] | None) -> None:
    """A file with a `[scan]` table is a run only once each of its axes is set to one value."""
    from lawgold.experiment.axes import read_axes
    from lawgold.experiment.reading import parse_settings

    chosen = parse_settings(settings)
    unset = [key for axis in read_axes(axes) for key in axis.keys if key not in chosen]
    if unset:
        raise InputError(
            f"this file has a [scan] table over {', '.join(unset)}. Use lawgold scan, or choose "
            f"one cell, as in --set {unset[0]}=VALUE."
        )
