"""The `lawgold` command: arguments and printing, and no science.

Each module in `commands` is one command. It imports the heavy libraries only once its input
has been checked.
"""

import io
import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

import lawgold
from lawgold._support.errors import InputError
from lawgold.cli import commands

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lawgold {lawgold.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate perceptual learning, scan its parameters, and compare it with theory."""


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 on success, 2 for bad input and 1 for any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack ± or β
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_: print(f"note: {text}", file=sys.stderr)  # type: ignore
            app(arguments, prog_name="lawgold")
    except (InputError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
