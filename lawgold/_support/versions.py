"""The releases that a result was made with."""

from functools import cache
from importlib.metadata import version

import lawgold


@cache
def versions() -> dict[str, str]:
    libraries = ("numpy", "scipy", "numba", "scikit-learn", "xarray", "brian2")
    return {"lawgold": lawgold.__version__, **{name: version(name) for name in libraries}}
