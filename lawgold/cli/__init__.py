"""The `lawgold` command: arguments and printing, and no science.

Each module in `commands` is one command. It imports the heavy libraries only once its input
has been checked.
"""

import io
import pkgutil
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Annotated, TextIO, cast

import typer

import lawgold
from lawgold._support.errors import InputError
from lawgold._support.text import printable
from lawgold.cli import commands

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def _application(arguments: list[str]) -> typer.Typer:
    """With only the command that is asked for, if one is, so that none waits for the others."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_program)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lawgold {lawgold.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate perceptual learning, scan its parameters, and compare it with theory."""


class _Escaped:
    """A stream that spells out control characters, so that no label can command the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        return self.unescaped.write(printable(text))

    def __getattr__(self, name: str) -> object:
        return getattr(self.unescaped, name)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 on success, 2 for bad input and 1 for any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack ± or β
        sys.stdout.reconfigure(errors="backslashreplace")
    out, err = (cast(TextIO, _Escaped(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err), warnings.catch_warnings():
        warnings.showwarning = lambda text, *_: print(f"note: {text}", file=err)  # type: ignore
        try:
            app = _application(sys.argv[1:] if arguments is None else arguments)
            app(arguments, prog_name="lawgold")
        except (InputError, OSError, MemoryError) as error:
            print(f"error: {str(error) or 'out of memory'}", file=err)
            sys.exit(2 if isinstance(error, InputError) else 1)
