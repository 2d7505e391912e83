"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lawgold._support.files import expanded


class Format(StrEnum):
    png = "png"
    pdf = "pdf"
    svg = "svg"


def from_home(path: Path | None) -> Path | None:
    """Expand `~`, which shells leave alone in `--out=~/results`."""
    return path and expanded(path)


File = Annotated[Path | None, typer.Argument(metavar="[FILE.toml]", help="An experiment file.")]
Preset = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="Start from a named experiment.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a parameter. May be repeated."),
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", callback=from_home, help="Where the files go."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that are in the way.")]
FigureFormat = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="The figures' file format.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Workers = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, help="Cores to use. By default all allowed."),
]
Overs = Annotated[
    list[str] | None,
    typer.Option(
        "--over", metavar="KEY=VALUES", help="An axis: 1,2,5 or start:step:stop. May be repeated."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]
