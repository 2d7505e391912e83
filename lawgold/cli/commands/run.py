import sys
from pathlib import Path
from typing import Annotated

import typer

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
    import lawgold as lg
    from lawgold.experiment import fingerprint
    from lawgold.experiment.continuing import continued
    from lawgold.experiment.memory import check_run_memory
    from lawgold.experiment.reading import read_layers
    from lawgold.results import folder as outputs

    values, axes = read_layers(file, preset, settings)
    if axes:
        print("note: run ignores the [scan] table; lawgold scan reads it.", file=sys.stderr)
    saved = None if start is None else lg.load(start)
    if saved is None:
        experiment = lg.Experiment(**values).resolved()
    else:
        from lawgold.simulation.running import saved_experiment

        experiment = continued(saved_experiment(saved), values)
    check_run_memory(experiment, workers)
    digest = fingerprint(experiment)
    folder = out or outputs.default_folder(experiment.label, digest)
    outputs.check_folder(folder, digest, "run", overwrite)

    from lawgold.cli import reports
    from lawgold.results.summaries import run_summary
    from lawgold.theory.meanfield.coverage import concerns

    result = lg.run(values, start=saved, workers=workers)
    outputs.write_result(result, folder, overwrite)
    comparison, why_not = outputs.write_comparison(result, folder)
    print(run_summary(result, comparison))
    if comparison is None and concerns(experiment):
        reports.print_row("theory", f"none. {why_not}")
    reports.finish(result, folder, figure_format, comparison)
