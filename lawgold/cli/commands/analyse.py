import sys
from pathlib import Path
from typing import Annotated

import typer

from lawgold._support.errors import InputError
from lawgold._support.files import check_exists, check_writable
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
    check_exists(*paths)
    places = [path.resolve() for path in paths]
    labels = [place.parent.name if place.name == "result.nc" else place.stem for place in places]
    labels = [
        place.name if place.is_dir() else text for place, text in zip(places, labels, strict=True)
    ]
    if len(set(labels)) < len(labels):
        labels = [f"{number}-{text}" for number, text in enumerate(labels, 1)]
    check_writable(out or Path("runs"))

    import hashlib

    import lawgold as lg
    from lawgold._support.files import write_text
    from lawgold.results.export import holds
    from lawgold.results.folder import REPLACE, default_folder

    results = {label: lg.load(path) for label, path in zip(labels, paths, strict=True)}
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

    identities = [(label, one.attrs["fingerprint"]) for label, one in results.items()]
    folder = out or default_folder(
        "analyses", hashlib.sha256(repr(identities).encode()).hexdigest()
    )
    # The figures show all of the runs together, so a note says whose they are.
    note, text = folder / "analyses.txt", "".join(f"{label} {code}\n" for label, code in identities)
    figures = [folder / f"{name}.{figure_format}" for name in ("analyses", "weight_map")]
    if not (overwrite or holds(note, text)):
        for path in filter(Path.exists, (note, *figures)):
            raise InputError(f"{path} belongs to other runs. {REPLACE}")
    for name, analyses in found.items():
        for label, analysis in analyses.items():
            print(lg.save(analysis, folder / f"{label}.{name}.nc", overwrite))

    from lawgold.plot.overview import overview

    write_text(note, text)
    print(lg.plot.save(overview(found), figures[0]))
    if maps := found.get("weight_map"):
        print(lg.plot.save(lg.plot.weight_map(maps), figures[1]))
