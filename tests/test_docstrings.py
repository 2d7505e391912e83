"""The examples in docstrings. Importing Brian2 breaks pytest's own collector of these."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import lawgold

ROOT = Path(lawgold.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.rglob("*.py")
    if ">>>" in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module", MODULES)
def test_examples(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed
