"""The folders are layers: whatever one imports, even inside a function, never imports it back."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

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


def imports():
    """The folders that each folder imports."""
    below = defaultdict(set)
    for folder in FOLDERS:
        for path in (PACKAGE / folder).rglob("*.py"):
            below[folder] |= set(imported_folders(path)) & FOLDERS - {folder}
    return below


def test_no_module_lies_loose():
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


def test_the_folders_are_layers():
    order = list(TopologicalSorter(imports()).static_order())  # a CycleError names the folders
    assert order[0] == "_support" and order[-1] == "cli"


def test_the_page_draws_the_layers_that_the_code_has():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
    drawn = re.findall(r"(\w+)/ ", page.split("```")[1])
    assert sorted(drawn) == sorted(FOLDERS)
    for folder, below in imports().items():
        assert below <= set(drawn[drawn.index(folder) :]), folder


def test_a_new_learner_is_one_new_folder(tmp_path):
    copy = Path(
        shutil.copytree(PACKAGE, tmp_path / "lawgold", ignore=shutil.ignore_patterns("*.nb?"))
    )
    folder = Path(shutil.copytree(copy / "learners/gradient", copy / "learners/newcomer"))
    for path in folder.glob("*.py"):
        path.write_text(path.read_text("utf-8").replace("gradient", "newcomer"), "utf-8")
    script = (
        "import lawgold as lg; print(lg.run({'learner': 'newcomer', 'trials': 9}).precision.item())"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    expected = lawgold.run({"learner": "gradient", "trials": 9}).precision.item()
    assert float(printed) == pytest.approx(expected)
