from pathlib import Path
from typing import Annotated

import typer

from lawgold._support.errors import InputError
from lawgold._support.files import check_exists, check_writable
from lawgold.cli import options


def command(
    path: Annotated[Path, typer.Argument(metavar="RESULT.nc", help="A result, or its folder.")],
    out: options.Out = None,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Draw a saved result's figure again."""
    path = path / "result.nc" if path.is_dir() else path
    folder, prefix = out or path.parent, "" if path.name == "result.nc" else f"{path.stem}-"
    check_exists(path)
    check_writable(folder)
    if not prefix and (other := folder / "result.nc").exists() and not other.samefile(path):
        raise InputError(f"{folder} holds another result, whose figure this would replace.")

    from lawgold.results.files import load
    from lawgold.results.folder import write_figures

    result = load(path)
    folder.mkdir(parents=True, exist_ok=True)
    print(*write_figures(result, folder, figure_format, prefix), sep="\n")
