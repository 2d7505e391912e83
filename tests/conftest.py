from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from lawgold._support import code
from lawgold.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder; gives `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call


@pytest.fixture
def edit(monkeypatch):
    """Change what this process takes for the source of one of the package's modules."""

    def change(module, rewrite):
        monkeypatch.setitem(code.SOURCES, module, rewrite(code.SOURCES[module]))

    return change


@pytest.fixture(scope="session")
def shared_data():
    """Real data that cannot be distributed with the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
