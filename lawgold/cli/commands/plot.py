"""`lawgold plot`."""

from pathlib import Path
from typing import Annotated

import typer

import lawgold as lg
from lawgold._support.files import check_exists
from lawgold.cli import options


def command(
    path: Annotated[Path, typer.Argument(metavar="RESULT.nc", help="A result, or its folder.")],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figure_format: options.FigureFormat = options.Format.png,
) -> None:
    """Draw a saved result's figure again."""
    from lawgold.cli import outputs
    from lawgold.results.folder import Folder, Work, file_digest, work_behind
    from lawgold.results.result_folder import RESULT

    if path.is_dir():
        path /= RESULT
    check_exists(path)
    prefix = "" if path.name == RESULT else f"{path.stem}-"
    work = work_behind(path) or Work.of("plot", {"result file": file_digest(path)})
    folder = Folder(out or path.parent, work, overwrite)
    if not prefix and folder.path.resolve() != path.parent.resolve():
        folder.check(RESULT)  # the figure would pass for that of a result there
    print(*outputs.write_figures(lg.load(path), folder, figure_format, prefix), sep="\n")
