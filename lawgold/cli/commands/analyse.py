"""`lawgold analyse`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.files import check_exists
from lawgold._support.text import printable
from lawgold.cli import options

ANALYSES = (
    "learning_curves",
    "weight_map",
    "neurometric_thresholds",
    "choice_probability",
    "specificity",
)


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="RESULT.nc...", help="Runs, or their folders.")
    ],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Make Law and Gold's analyses of saved runs, and draw them side by side."""
    from lawgold.cli.outputs import figure_files
    from lawgold.results.folder import Contents, Folder, Work, file_digest

    paths = [path / "result.nc" if path.is_dir() else path for path in paths]
    check_exists(*paths)
    runs = dict(zip(_labels(paths), paths, strict=True))
    digests = [file_digest(path) for path in paths]
    work = Work.of("analyse", {"list of runs": ", ".join(runs), "input": " ".join(digests)})
    folder = Folder(out or work.default_folder("analyses"), work, overwrite)
    folder.check(
        *(f"{label}.{name}.nc" for label in runs for name in ANALYSES),
        *(f"{name}.{figure_format}" for name in ("analyses", "weight_map")),
    )

    results = {label: lg.load(path) for label, path in runs.items()}
    found, refusals = {}, {}
    for name in ANALYSES:
        try:
            found[name] = {label: getattr(lg, name)(one) for label, one in results.items()}
        except InputError as error:
            refusals[name] = error
    if not found:
        raise refusals[ANALYSES[0]]
    for name, reason in refusals.items():
        print(f"note: no {name}: {reason}", file=sys.stderr)

    from lawgold.plot.overview import overview
    from lawgold.results import netcdf

    files: dict[str, Contents] = {
        f"{label}.{name}.nc": partial(netcdf.write, analysis)
        for name, analyses in found.items()
        for label, analysis in analyses.items()
    }
    figures = {"analyses": overview(found)}
    if maps := found.get("weight_map"):
        figures["weight_map"] = lg.plot.weight_map(maps)
    print(*folder.write(files | figure_files(figures, figure_format)), sep="\n")


def _labels(paths: list[Path]) -> list[str]:
    """Each run's file name, or its folder's for a `result.nc`; numbered if two are alike."""
    places = [path.resolve() for path in paths]
    names = [place.parent.name if place.name == "result.nc" else place.stem for place in places]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return [printable(name) for name in names]
