"""`lawgold scan`."""

import sys

import typer

from lawgold.cli import options


def command(
    file: options.File = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    overs: options.Overs = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Train a grid of conditions, with replicates. The same command resumes it."""
    from lawgold._support.files import check_writable
    from lawgold.experiment.grid import read_grid
    from lawgold.results import folder as outputs
    from lawgold.simulation.scans.checks import check_scan
    from lawgold.simulation.scans.identity import folder_digest, identify

    grid = read_grid(file, preset, settings, overs)
    check_scan(grid)
    folder = out or outputs.default_folder(grid.base.label, folder_digest(identify(grid)))
    check_writable(folder)

    from lawgold.simulation.scans.driver import scan_grid
    from lawgold.simulation.scans.report import FIGURE_MODULES, failures

    try:
        result = scan_grid(
            grid, workers, scheduler, folder, overwrite=overwrite, needed_next=FIGURE_MODULES
        )
    except (KeyboardInterrupt, OSError):
        print(f"Finished work is in {folder}. The same command resumes it.", file=sys.stderr)
        raise

    from lawgold.cli import reports

    print(reports.scan_summary(result), flush=True)
    comparison, why_not = outputs.write_comparison(result, folder)
    reports.print_row("theory", reports.agreement(comparison, why_not))
    reports.finish(result, folder, figure_format, comparison, outputs.SCAN_FILES)
    if lines := failures(result):
        print("\n".join(f"error: {line}" for line in lines), file=sys.stderr)
        raise typer.Exit(1)
