"""The manual is true: its examples run, its links lead somewhere, and its reference is current."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lawgold as lg
from lawgold.experiment.continuing import planned
from lawgold.experiment.grid import Grid
from lawgold.experiment.reading import read_layers
from lawgold.parameters.base import Parameters
from lawgold.recipes.base import recipes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*) *(\S*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
# Runs a page in one process of its own, so that what its examples define or import stays there.
RUNNER = """
import os, subprocess, sys
from pathlib import Path

def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")

def shell(line):
    command = f'lawgold() {{ "$PYTHON" -m lawgold "$@"; }}; {line}'
    subprocess.run(["sh", "-c", command], env={**os.environ, "PYTHON": sys.executable}, check=True)

def python(code, page, line, names={"__name__": "__main__"}):
    exec(compile("\\n" * line + code, page, "exec"), names)
"""


def name(path):
    return str(path.relative_to(ROOT))


def examples(page):
    """A page's examples in order, as calls of the runner's functions."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        indent, language, file, body = block.groups()
        body = re.sub(f"^{indent}", "", body, flags=re.MULTILINE)
        if file:
            yield f"write({file!r}, {body!r})"
        elif language == "python":
            line = text.count("\n", 0, block.start(4))
            yield f"python({body!r}, {str(page)!r}, {line})"
        elif language == "sh":
            lines = body.replace("\\\n", "").splitlines()
            yield from (f"shell({line!r})" for line in lines if line.startswith("lawgold "))


def run_page(page, folder):
    (folder / "runs").mkdir()
    for file in (ROOT / "runs").glob("*.toml"):
        shutil.copy(file, folder / "runs")
    return subprocess.run(
        [sys.executable, "-c", "\n".join([RUNNER, *examples(page)])],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(Path(lg.__file__).parents[1]), "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name)
def test_the_examples_run(page, tmp_path):
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "said"),
    [("```python\nx / 0\n```", "line 8"), ("```sh\nlawgold run e.toml\n```", "trials is 0")],
)
def test_a_broken_example_is_caught(tmp_path, example, said):
    page = tmp_path / "page.md"
    page.write_text(f"```toml e.toml\ntrials = 0\n```\n```python\nx = 1\n```\n{example}\n")
    done = run_page(page, tmp_path)
    assert done.returncode != 0 and said in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\(([^)#:\s]+)[)#]", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("file", sorted((ROOT / "runs").glob("*.toml")), ids=name)
def test_the_example_experiments_are_valid(file):
    values, axes = read_layers(file)
    assert Grid(values, axes).cells if axes else planned(values).stages


def test_the_gallery_has_a_small_figure_of_every_recipe():
    script = runpy.run_path(str(ROOT / "docs" / "gallery.py"))
    assert sorted(script["commands"]()) == list(recipes())
    for recipe in recipes():
        images = list(script["FOLDER"].glob(f"{recipe}.*.png"))
        assert images and all(image.stat().st_size < 100_000 for image in images)
        assert all(f"(gallery/{image.name})" in script["TEXT"] for image in images)


def test_the_parameter_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "parameters.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run docs/parameters.py"


def test_every_public_name_is_in_a_reference():
    api, parameters = (
        (ROOT / "docs" / f"{n}.md").read_text("utf-8") for n in ("api", "parameters")
    )
    listed = re.findall(r"^::: lawgold\.(\w+)", api, re.MULTILINE)
    tables = [n for n, it in inspect.getmembers(lg, inspect.isclass) if issubclass(it, Parameters)]
    listed += [table for table in tables if f"`lg.{table}`" in parameters]
    assert set(lg.__all__) == set(listed)
