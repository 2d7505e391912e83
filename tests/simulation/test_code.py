"""What counts as the same code: all that can alter a number, and nothing else."""

import importlib
import sys
from typing import Literal

import pytest

import lawgold as lg
from lawgold._support import code
from lawgold._support.digest import digest
from lawgold.schedules.parameters import Schedule
from lawgold.simulation.code import code_versions

MT = [lg.Experiment().resolved()]


def module(ending):
    (name,) = (name for name in code.SOURCES if name.endswith(ending))
    return name


def extended(source):
    return source + b"\nEDITED = True\n"


@pytest.mark.parametrize(
    "ending", ["learners.frozen", "simulation.training", ".mt.readout", ".vectormath", ".loop"]
)
def test_an_edit_to_what_runs_counts(edit, ending):
    before = code_versions(MT)
    edit(module(ending), extended)
    assert code_versions(MT) != before


def test_comments_docstrings_line_endings_and_other_code_do_not_count(edit):
    before = code_versions(MT)
    edit(module("simulation.training"), lambda source: source.replace(b"\n", b"\r\n"))
    edit(module("learners.frozen"), lambda source: b"# a comment\n\n" + source)
    edit(module(".noise"), lambda source: source.replace(b'"""Fill ', b'"""Fills '))
    for ending in ".mlp.network", ".spiking.neurons", ".plot.style", ".experiment.grid":
        edit(module(ending), extended)
    assert code_versions(MT) == before


def test_only_the_libraries_that_are_used_count():
    spiking = code_versions([lg.Experiment(learner="spiking").resolved()])
    assert spiking["brian2"] == importlib.metadata.version("brian2")
    assert {"numpy", "numba"} <= code_versions(MT).keys()
    assert not {"brian2", "matplotlib", "pydantic", "xarray"} & code_versions(MT).keys()


def test_a_users_kind_counts_in_any_phase(monkeypatch):
    monkeypatch.setattr(Schedule, "kinds", dict(Schedule.kinds))  # the kind goes with the test

    def versions(gain):
        class Mine(lg.Fixed):
            kind: Literal["mine"] = "mine"

            def scaled(self):
                return gain * self.level

        phases = [{"trials": 5}, {"trials": 5, "schedule": Mine(level=0.2)}]
        return code_versions([lg.Experiment(phases=phases).resolved()])

    assert versions(1) == versions(1) != versions(2)


HELPERS = '''
import functools
import numba
from my_constants import GAIN

class Scaler:
    _factor = 3
    def apply(self, x):
        return self._factor * x

@functools.cache
def remembered(x):
    return x + 5

@numba.njit
def compiled(x):
    return x + 7

def scaled(x):
    """Scale it."""
    return compiled(remembered(Scaler().apply(GAIN * x)))

def unrelated():
    return 11
'''
USES = {
    "attribute": "import my_helpers\ndef use(x): return my_helpers.scaled(x)",
    "name": "from my_helpers import scaled\ndef use(x): return [scaled(y) for y in x]",
    "local name": "def use(x):\n from my_helpers import scaled\n return scaled(x)",
    "local module": "def use(x):\n import my_helpers\n return my_helpers.scaled(x)",
    "whole module": "import my_helpers\ndef use(x): return getattr(my_helpers, x)(1)",
}


@pytest.mark.parametrize("way", USES)
def test_a_digest_covers_the_users_modules(way, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def of(helpers=HELPERS, constants="GAIN = 2"):
        (tmp_path / "my_helpers.py").write_text(helpers)
        (tmp_path / "my_constants.py").write_text(constants)
        importlib.invalidate_caches()
        cell = {"__name__": "__main__"}
        exec(USES[way], cell)
        found = digest(cell["use"])
        del sys.modules["my_helpers"], sys.modules["my_constants"]
        return found

    assert of() == of("# a comment\n" + HELPERS.replace('"""Scale it."""', ""))
    edited = [of(HELPERS.replace(number, "1")) for number in "357"]
    assert len({of(), of(constants="GAIN = 4"), *edited}) == 5
    if "module" not in way:
        assert of(HELPERS.replace("11", "12")) == of()


def test_a_digest_covers_the_part_of_lawgold_that_a_measure_calls(edit):
    def measure(run):
        return lg.fit(run)

    before = digest(measure)
    edit(module(".plot.style"), extended)
    assert digest(measure) == before
    edit(module(".psychometrics.likelihood"), extended)
    assert digest(measure) != before


def test_a_solver_counts_only_where_it_is_used():
    usual, other = (lg.Experiment(evaluation={"solver": s}) for s in ("newton", "scikit-learn"))
    assert "sklearn" in code_versions([other]).keys() - code_versions([usual]).keys()


@pytest.mark.slow
def test_worker_processes_refuse_a_module_that_was_edited_after_its_import(tmp_path, monkeypatch):
    file = tmp_path / "edited_steps.py"
    file.write_text("def level():\n    return 0.25\n")
    monkeypatch.syspath_prepend(tmp_path)
    steps = importlib.import_module("edited_steps")

    class Steady:
        def next(self):
            return steps.level()

        def update(self, correct):
            pass

    file.write_text("def level():\n    return 0.5 + 0.25\n")
    values = {"learner": "gradient", "schedule": Steady(), "trials": 5, "replicates": 2}
    with pytest.raises(lg.InputError, match="restart Python"):
        lg.scan(values, {"seed": [0, 1]}, workers=2)
