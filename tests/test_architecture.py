"""Imports point down the table of layers in docs/architecture.md, even inside functions."""

import ast
import re
from pathlib import Path

import lawgold

PACKAGE = Path(lawgold.__file__).parent
PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"
ORDER = re.findall(r"^\| [\w ]*\| `(\w+)(?:/|\.py)` \|", PAGE.read_text("utf-8"), re.MULTILINE)
FILES = [path for path in PACKAGE.rglob("*.py") if not path.match("lawgold/__*")]


def layer(path):
    return path.relative_to(PACKAGE).with_suffix("").parts[0]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield from re.findall(r"^lawgold\.(\w+)", start + alias.name)


def test_the_page_lists_every_module_once():
    assert sorted(ORDER) == sorted({layer(path) for path in FILES})


def test_imports_point_one_way():
    upwards = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in FILES
        for name in imported(path)
        if name in ORDER[: ORDER.index(layer(path))]
    ]
    assert upwards == []
