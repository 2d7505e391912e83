"""The folders are layers: whatever one imports, even inside a function, never imports it back."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import lawgold

PACKAGE = Path(lawgold.__file__).parent
FOLDERS = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, _, rest = (start + alias.name).partition(".")
                if package == "lawgold":
                    yield rest.partition(".")[0]


def layers():
    """The folders, from the lowest up. It raises CycleError, with the folders, if there is none."""
    below = defaultdict(set)
    for folder in FOLDERS:
        for path in (PACKAGE / folder).rglob("*.py"):
            below[folder] |= set(imported_folders(path)) & FOLDERS - {folder}
    return list(TopologicalSorter(below).static_order())


def test_no_module_lies_loose():
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}
