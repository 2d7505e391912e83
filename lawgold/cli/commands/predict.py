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
    from lawgold.cli import outputs
    from lawgold.experiment import identity
    from lawgold.experiment.grid import read_grid
    from lawgold.results.folder import Work
    from lawgold.results.result_folder import ResultFolder
    from lawgold.theory.meanfield.coverage import uncovered

    grid = read_grid(file, preset, settings, overs)
    uncovered(grid.cells)
    work = Work.of("predict", identity.settings(grid.base) | {"fingerprint": grid.fingerprint()})
    path = out or work.default_folder(f"{grid.base.label} prediction")

    with ResultFolder(path, work, grid, overwrite, outputs.derived_names(figure_format)) as folder:
        from lawgold.cli import reports
        from lawgold.theory.meanfield.predicting import predict_grid

        result = predict_grid(grid)
        folder.write_result(result)
        print(reports.prediction_summary(result, grid))
        outputs.write_figures(result, folder, figure_format)
    reports.print_files(folder.path, folder.names())
