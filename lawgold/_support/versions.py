"""The releases that a result was made with."""

from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version

import lawgold


@cache
def versions() -> dict[str, str]:
    libraries = ("numpy", "scipy", "numba", "scikit-learn", "xarray", "brian2")
    return {"lawgold": lawgold.__version__, **{name: version(name) for name in libraries}}


@cache
def library_version(name: str) -> str:
    """The release of the library that is imported by this name, without importing it."""
    try:
        return version("scikit-learn" if name == "sklearn" else name)
    except PackageNotFoundError:  # it goes by another name, and this search for it is slow
        return " ".join(map(version, sorted(packages_distributions().get(name, [])))) or "none"
