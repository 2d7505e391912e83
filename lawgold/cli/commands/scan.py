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
    from lawgold.cli import outputs
    from lawgold.experiment.grid import read_grid
    from lawgold.results.result_folder import ResultFolder
    from lawgold.simulation.scans.checks import check_scan, scan_work

    grid = read_grid(file, preset, settings, overs)
    check_scan(grid)
    work, derived = scan_work(grid), outputs.derived_names(figure_format, grid.cells)
    path = out or work.default_folder(grid.base.label)

    with ResultFolder(path, work, grid, overwrite, derived) as folder:
        from lawgold.simulation.scans.driver import scan_grid
        from lawgold.simulation.scans.report import FIGURE_MODULES, failures

        with outputs.resumable(folder):
            result = scan_grid(grid, workers, scheduler, folder, needed_next=FIGURE_MODULES)

        from lawgold.cli import reports

        print(reports.scan_summary(result), flush=True)
        comparison, why_not = outputs.write_comparison(result, folder)
        reports.print_row("theory", reports.agreement(comparison, why_not))
        outputs.write_figures(result, folder, figure_format)
    reports.print_files(folder.path, folder.names())
    if lines := failures(result):
        print("\n".join(f"error: {line}" for line in lines), file=sys.stderr)
        raise typer.Exit(1)
