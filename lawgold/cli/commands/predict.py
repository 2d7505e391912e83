"""`lawgold predict`."""

from lawgold.cli import options
from lawgold.cli.commands.scan import Overs


def command(
    file: options.File = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    overs: Overs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Predict a run or a scan of the MT learner from mean-field theory, with no trials."""
    from lawgold import outputs
    from lawgold.experiment.axes import with_overs
    from lawgold.experiment.grid import Grid
    from lawgold.experiment.reading import read_layers
    from lawgold.meanfield.coverage import uncovered
    from lawgold.meanfield.identity import grid_fingerprint

    values, axes = read_layers(file, preset, settings)
    grid = Grid(values, with_overs(axes, overs))
    uncovered(grid.cells)
    digest = grid_fingerprint(grid)
    folder = out or outputs.default_folder(f"{grid.base.label} prediction", digest)
    outputs.check_folder(folder, digest, "prediction", overwrite)

    from lawgold.meanfield.predicting import predict_grid
    from lawgold.meanfield.report import prediction_summary

    result = predict_grid(grid)
    outputs.write_result(result, folder, overwrite)
    figure = outputs.write_figure(result, folder, figure_format)
    print(prediction_summary(result, grid))
    print(f"{'files':<10} {folder}: result.nc, experiment.toml, summary.csv, {figure.name}")
