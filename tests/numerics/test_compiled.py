import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import lawgold
from lawgold._numerics.compiled import ROW, rows

PROBE = """
import numpy as np
from lawgold._numerics.slope import logistic_slope as f
print(round(f(np.ones(1), np.full(1, 3.0), np.full(1, 4.0), 0.0, 1e-5), 4), len(f.stats.cache_hits))
"""


def test_kernels_are_cached_until_any_kernel_source_changes(tmp_path):
    package = Path(lawgold.__file__).parent
    shutil.copytree(package, tmp_path / "lawgold", ignore=shutil.ignore_patterns("__pycache__"))

    def probe():
        return subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path).split()

    assert probe() == [b"1.0986", b"0"]  # log 3
    assert probe() == [b"1.0986", b"1"]
    other = tmp_path / "lawgold" / "_numerics" / "vectormath.py"
    other.write_text(other.read_text().replace("exp(-x))", "exp(-2 * x))"))
    assert probe()[0] != b"1.0986"


def test_rows_are_aligned_and_padded():
    array = rows(3, 100)
    assert array.shape == (3, 2 * ROW) and array.dtype == np.float32
    assert array.ctypes.data % 64 == 0 and not array.any()
