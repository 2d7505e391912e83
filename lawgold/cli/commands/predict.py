"""`lawgold predict`."""

from lawgold.cli import options


def command(
    file: options.File = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    overs: options.Overs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Predict a run or a scan of the MT learner from mean-field theory, with no trials."""
    from lawgold.experiment.grid import read_grid
    from lawgold.results import folder as outputs
    from lawgold.theory.meanfield.coverage import uncovered

    grid = read_grid(file, preset, settings, overs)
    uncovered(grid.cells)
    digest = grid.fingerprint()
    folder = out or outputs.default_folder(f"{grid.base.label} prediction", digest)
    outputs.check_folder(folder, digest, "prediction", overwrite)

    from lawgold.cli import reports
    from lawgold.theory.meanfield.predicting import predict_grid

    result = predict_grid(grid)
    outputs.write_result(result, folder, overwrite)
    print(reports.prediction_summary(result, grid))
    reports.finish(result, folder, figure_format)
