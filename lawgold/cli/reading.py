"""The options that say how to read a table, for every command that reads one."""

import inspect
import re
import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args, get_origin

import typer

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold.tables.options import TableOptions, Words

if TYPE_CHECKING:
    import xarray as xr

Command = Callable[..., None]


def reads_tables(command: Command) -> Command:
    """Put an option for each of `TableOptions` in the place of a command's `**reading`."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    parameters = [*own, *map(_option, TableOptions.model_fields)]

    @wraps(command)
    def with_options(**values: object) -> None:
        try:
            command(**values)
        except InputError as error:
            raise InputError(as_typed(str(error))) from None

    with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def is_result(path: Path) -> bool:
    return path.suffix.lower() == ".nc" or path.is_dir()


def data_in(tables: list[Path]) -> "xr.Dataset | list[Path]":
    """The tables, or the one result among them, loaded."""
    results = list(filter(is_result, tables))
    if results and len(tables) > 1:
        raise InputError(f"{results[0]} is a result, which is fitted alone. Export its trials.")
    return lg.load(results[0]) if results else tables


def as_typed(message: str) -> str:
    """A message, with the options that it offers as they are typed on the command line.

    >>> as_typed("Set `signed=false`, `keep=day!=1` or `left_code`.")
    "Set --no-signed, --keep 'day!=1' or --left-code."
    """

    def typed(found: re.Match[str]) -> str:
        name, value = found[1].replace("_", "-"), found[2]
        if value in ("true", "false") and name in ("signed", "multiline"):
            return f"--{name}" if value == "true" else f"--no-{name}"
        return f"--{name}" if value is None else f"--{name} {shlex.quote(value)}"

    names = "|".join([*TableOptions.model_fields, "by", "choices", "curve", "measure", "rule"])
    return re.sub(f"`({names})(?:=([^`]*))?`", typed, message)


def _option(name: str) -> inspect.Parameter:
    info = TableOptions.model_fields[name]
    value = get_args(info.annotation)[0]
    kind: object = str | None
    metavar = {"sheet": "NAME", "encoding": "NAME"}.get(name, "COLUMN")
    if get_origin(value) is Literal:
        metavar = "|".join(get_args(value))
    elif value in (bool, int):
        kind, metavar = value | None, "N" if value is int else ""
    elif value is not str:
        kind, metavar = list[str] | None, "A,B" if value == Words else "CONDITION"
    option = typer.Option(metavar=metavar, help=info.description, show_default=False)
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=None, annotation=Annotated[kind, option])
