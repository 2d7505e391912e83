"""Which code a computation depends on, as its own imports tell."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lawgold._support.versions import library_version

PACKAGE = Path(__file__).parents[1]
NOT_FOLLOWED = (
    # These only check and resolve an experiment's values, which are compared themselves.
    "lawgold.experiment",
    "lawgold._support.digest",
    "pydantic",
    "pydantic_core",
    # This only stores what was compiled.
    "lawgold._numerics.cache",
)


class Module(NamedTuple):
    digest: str  # of its syntax, so that comments, docstrings and layout do not count
    imports: set[str]  # inside functions too


def in_package(module: str) -> bool:
    return module.partition(".")[0] == "lawgold"


def read_sources() -> dict[str, bytes]:
    """The package's modules, as they are on disk now."""
    sources = {}
    for path in PACKAGE.rglob("[!.]*.py"):  # editors keep hidden files beside the source
        name = ".".join(path.parts[len(PACKAGE.parts) - 1 :])
        sources[name.removesuffix(".py").removesuffix(".__init__")] = path.read_bytes()
    return sources


# Read once, because a process goes on running the code that it imported, whatever is edited.
SOURCES = read_sources()


def dependencies(modules: Iterable[str]) -> list[str]:
    """These modules of the package, those that they import, and so on, with their libraries."""
    found, waiting = set(), set(modules)
    while waiting:
        name = waiting.pop()
        found.add(name)
        if name in SOURCES:
            waiting |= _parsed(SOURCES[name]).imports - found
    return sorted(found)


def module_versions(modules: Iterable[str]) -> dict[str, str]:
    """A digest of each module among the `dependencies`, and the release of each library."""
    return {
        name: _parsed(SOURCES[name]).digest if in_package(name) else library_version(name)
        for name in dependencies(modules)
    }


@cache
def _parsed(source: bytes) -> Module:
    words: list[str] = []
    imports: set[str] = set()

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.stmt):
            if _is_inert(node):
                return
            if isinstance(node, ast.Import | ast.ImportFrom):
                imports.update(_imported(node))
        words.append(type(node).__name__)
        for field in node._fields:
            value = getattr(node, field)
            # Each release of Python adds fields. Their lists stay empty, and so leave no trace.
            for item in value if isinstance(value, list) else [value]:
                words.append(field)
                if isinstance(item, ast.AST):
                    visit(item)
                else:
                    words.append(repr(item))
        words.append(")")

    visit(ast.parse(source))
    digest = hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
    return Module(digest, set(filter(_is_followed, imports)))


def _is_inert(node: ast.stmt) -> bool:
    """Whether it is a docstring, or is there only for type checkers."""
    if isinstance(node, ast.If):
        return getattr(node.test, "id", None) == "TYPE_CHECKING" and not node.orelse
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imported(statement: ast.Import | ast.ImportFrom) -> Iterator[str]:
    """The modules of the package, and the libraries, that a statement names."""
    for alias in statement.names:
        name = alias.name
        if isinstance(statement, ast.ImportFrom):
            name = f"{statement.module}.{name}"
        if not in_package(name):
            yield name.partition(".")[0]
        elif name in SOURCES:
            yield name
        else:
            yield name.rpartition(".")[0]


def _is_followed(name: str) -> bool:
    excluded = any(f"{name}.".startswith(f"{other}.") for other in NOT_FOLLOWED)
    return not excluded and name not in sys.stdlib_module_names
