import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

import lawgold as lg
from lawgold._numerics import cache
from lawgold._numerics.compiled import ROW, is_struct, kernel, python_function, rows, struct
from lawgold._numerics.noise import Seeds, uniform

PROBE = """
import sys
import numpy as np
from lawgold._numerics.slope import logistic_slope as f
for dtype in sys.argv[1:]:
    print(round(f(*np.array([[1], [3], [4]], dtype), 0.0, 1e-5), 4))
print(len(f.stats.cache_hits))
"""
LOG_3 = "1.0986"


@pytest.fixture
def probe(tmp_path):
    """Start a kernel in a copy of the package; it prints its results and the cache's hits."""
    package = Path(lg.__file__).parent
    shutil.copytree(package, tmp_path / "lawgold", ignore=shutil.ignore_patterns("__pycache__"))

    def start(*dtypes):
        command = [sys.executable, "-c", PROBE, *dtypes]
        return subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)

    return start


def printed(process):
    return process.communicate()[0].split()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_folder", lambda: tmp_path / "kernels")
    return tmp_path / "kernels"


def is_loaded():
    """Run a small kernel as a new process would, and tell whether it came from the cache."""
    anew, stream = kernel(python_function(uniform)), Seeds(0, 0).stream(0)
    assert anew(stream.copy()) == uniform(stream.copy())
    return bool(anew.stats.cache_hits)


@pytest.mark.slow
def test_processes_share_the_cache_until_a_module_that_it_imports_changes(probe, tmp_path):
    at_once = probe("float32"), probe("float64")
    assert [printed(process) for process in at_once] == [[LOG_3, "0"]] * 2
    assert printed(probe("float64", "float32")) == [LOG_3, LOG_3, "2"]
    (tmp_path / "lawgold" / "learners" / "mlp" / "network.py").write_text("")
    assert printed(probe("float64")) == [LOG_3, "1"]
    files = set(tmp_path.rglob("kernels/*"))
    other = tmp_path / "lawgold" / "_numerics" / "vectormath.py"
    other.write_text(other.read_text().replace("exp(-x))", "exp(-2 * x))"))
    slope, hits = printed(probe("float64"))
    assert slope != LOG_3 and hits == "0"
    assert set(tmp_path.rglob("kernels/*")) == files


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:-100], lambda whole: whole[:900] + b"?" + whole[901:]],
    ids=["empty", "cut short", "one byte"],
)
def test_a_damaged_file_is_replaced(folder, damage):
    is_loaded()
    assert is_loaded()
    for path in folder.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert not is_loaded()
    assert is_loaded()


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.touch()
    assert not is_loaded() and not is_loaded()


def test_code_that_is_edited_while_it_runs_is_neither_loaded_nor_saved(folder, edit):
    is_loaded()
    edit("lawgold._numerics.vectormath", lambda source: source + b"\nEDITED = True\n")
    assert not is_loaded() and not is_loaded()


def test_files_that_are_long_unused_are_removed(folder):
    folder.mkdir()
    old, recent = folder / "old", folder / "recent"
    old.touch(), recent.touch()
    os.utime(old, (0, 0))
    is_loaded()
    assert recent.exists() and not old.exists()


def test_a_users_named_tuple_may_have_fields_with_the_names_of_our_methods():
    class Node(NamedTuple):
        next: int
        update: float
        draw: int

    @struct
    class Walker:
        place: int

        def next(self):
            return self.place + 1

    assert kernel(lambda walker: walker.next())(Walker(1)) == 2
    add = numba.njit(lambda node: node.next + node.update + node.draw)
    assert add(Node(1, 2.0, 3)) == 6
    assert not is_struct(Node(1, 2.0, 3))


class Pair(NamedTuple):
    low: float
    high: float


def widening(amount):
    @struct
    class Widener:
        unit: float

        def widen(self, pair):
            return Pair(pair.low - amount * self.unit, pair.high + amount * self.unit)

    return Widener(1.0)


def test_a_users_struct_is_never_cached_and_may_be_defined_again(folder):
    def apply(widener):
        return widener.widen(Pair(0.0, 1.0))

    apply.__module__, apply.__qualname__ = uniform.__module__, "apply"  # as if it were ours
    compiled = kernel(apply)
    assert is_struct(widening(1))
    assert [compiled(widening(amount)) for amount in (1, 2)] == [(-1, 2), (-2, 3)]
    assert not folder.exists()


@pytest.mark.slow
@pytest.mark.parametrize("learner", [{"neurons": 200}, "perceptron", {"kind": "mlp", "hidden": 5}])
def test_it_runs_without_the_compiler(learner):
    values = {"trials": 10, "learner": learner, "record.checkpoints": 0}
    script = f"import lawgold as lg; print(*lg.run({values}).decision.values.flat)"
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = np.array(subprocess.check_output(command, env=environment).split(), float)
    np.testing.assert_allclose(plain, lg.run(values).decision[0], rtol=1e-2, atol=1e-3)


def test_rows_are_aligned_and_padded():
    array = rows(3, 100)
    assert array.shape == (3, 2 * ROW) and array.dtype == np.float32
    assert array.ctypes.data % 64 == 0 and not array.any()
