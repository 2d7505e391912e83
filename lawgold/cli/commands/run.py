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
    from lawgold import outputs
    from lawgold.experiment import fingerprint
    from lawgold.experiment.continuing import continued
    from lawgold.experiment.memory import check_run_memory
    from lawgold.experiment.reading import read_layers

    values, axes = read_layers(file, preset, settings)
    if axes:
        print("note: run ignores the [scan] table; lawgold scan reads it.", file=sys.stderr)
    saved = None if start is None else lg.load(start)
    if saved is None:
        experiment = lg.Experiment(**values).resolved()
    else:
        from lawgold.running import saved_experiment

        experiment = continued(saved_experiment(saved), values)
    check_run_memory(experiment, workers)
    digest = fingerprint(experiment)
    folder = out or outputs.default_folder(experiment.label, digest)
    outputs.check_folder(folder, digest, "run", overwrite)

    from lawgold.export import csv_text
    from lawgold.files import write_text
    from lawgold.meanfield import compare, prediction_for
    from lawgold.summaries import run_summary

    result = lg.run(values, start=saved, workers=workers)
    outputs.write_result(result, folder, overwrite)
    figure = outputs.write_figure(result, folder, figure_format)
    files = f"result.nc, experiment.toml, summary.csv, {figure.name}"
    prediction, why_not = prediction_for(result)
    comparison = None if prediction is None else compare(result, prediction)
    print(run_summary(result, comparison))
    if comparison is not None:
        write_text(folder / "comparison.csv", csv_text(comparison))
        files += ", comparison.csv"
    elif experiment.learner.kind == "mt":
        print(f"{'theory':<10} none. {why_not}")
    print(f"{'files':<10} {folder}: {files}")
