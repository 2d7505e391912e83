"""A fresh Jupyter kernel, with no pyplot and no magic."""

from base64 import b64decode
from pathlib import Path

import pytest

import lawgold as lg

pytestmark = pytest.mark.slow

CELLS = {
    "import": "import sys, lawgold as lg",
    # However fast the machine, this work counts as long.
    "impatient": "from lawgold._support import progress; progress.QUIET_SECONDS = 0",
    "run": "small = {'trials': 300, 'replicates': 4, 'learner.neurons': 600}\nrun = lg.run(small)",
    "scan": "grid = lg.scan(small, {'schedule.target_accuracy': '0.6:0.1:0.9'})",
    "summary": "lg.plot.summary(run)",
    "curve": "lg.plot.scan(grid)",
    "weights": "lg.plot.weight_map(run)",
    "optimum": "lg.optimum(grid)",
    "observer": "table = lg.export.trials(run.sel(replicate=[0])); table.to_csv('observer.csv')\n"
    "replay = small | {'schedule': lg.Replay(file='observer.csv')}",
    "fit": "lg.fit(table)",
    "match": "lg.match(lg.scan(replay, {'learner.decision_noise': [2, 8]}), 'observer.csv')",
    "report": "lg.reproduce('wilson2019-fig5')",
    "untouched": "assert 'matplotlib.pyplot' not in sys.modules",
    "pyplot": "import matplotlib.pyplot as plt; plt.close(plt.figure())",
    "with pyplot": "lg.plot.summary(run)",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """What each cell showed."""
    import nbformat
    from nbclient import NotebookClient

    folder = tmp_path_factory.mktemp("notebook")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    # Empty folders for the settings, so that the kernel is this Python's, as it comes.
    settings = dict.fromkeys(("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"), str(folder))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (settings | {"PYTHONPATH": str(Path(lg.__file__).parents[1])}).items():
            patch.setenv(name, value)
        patch.delenv("MPLBACKEND", raising=False)
        NotebookClient(notebook, timeout=600).execute(cwd=str(folder))
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def images(shown):
    return [b64decode(one.data["image/png"]) for one in shown if "image/png" in one.get("data", ())]


def text(shown):
    return "".join(one.get("text") or one.data["text/plain"] for one in shown)


@pytest.mark.parametrize("cell", ["summary", "curve", "weights", "report", "with pyplot"])
def test_a_figure_shows_once(outputs, cell):
    (image,) = images(outputs[cell])
    assert image.startswith(b"\x89PNG")


def test_long_work_has_a_bar_and_nothing_warns(outputs):
    for cell in "run", "scan":
        assert "█" in text(outputs[cell]) and "remaining" in text(outputs[cell])
    assert [one for shown in outputs.values() for one in shown if one.get("name") == "stderr"] == []


@pytest.mark.parametrize(
    ("cell", "words"),
    [("optimum", "target_accuracy"), ("fit", "threshold"), ("match", "best"), ("report", "0.1587")],
)
def test_results_print_as_prose(outputs, cell, words):
    shown = text(outputs[cell])
    assert words in shown.lower() and f"{cell.title()}(" not in shown
