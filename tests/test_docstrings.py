"""Docstrings describe every argument and result, and their examples run."""

import doctest
import inspect
import pydoc
import re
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
OF_RECIPES = {"lg.plot.baselines", "lg.plot.beyond", "lg.plot.lawgold2009"}  # not for users
NEVER_MADE = lawgold.Fit, lawgold.Inference, lawgold.InputError, lawgold.Status  # by a user


# Importing Brian2 breaks pytest's own collector of examples.
@pytest.mark.parametrize("module", MODULES)
def test_examples(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed


def public(thing=lawgold, name="lg"):
    """Every public function, class, method and property, by the name that a user writes."""
    if not inspect.ismodule(thing):
        yield name, thing
    for member in members(thing):
        if not member.startswith("_") and f"{name}.{member}" not in OF_RECIPES:
            yield from public(getattr(thing, member), f"{name}.{member}")


def members(thing):
    """The names of the code that a module or a class offers."""
    if not (inspect.ismodule(thing) or inspect.isclass(thing)):
        return
    defines_them = inspect.ismodule(thing) and not hasattr(thing, "__all__")
    for member in getattr(thing, "__all__", dir(thing)):
        value = getattr(thing, member, None)
        code = getattr(value, "fget", getattr(value, "func", value))  # a property's function
        if inspect.isroutine(code) or inspect.isclass(code) or inspect.ismodule(code):
            home = getattr(code, "__module__", code.__name__) or ""
            if home.startswith(thing.__name__ if defines_them else "lawgold"):
                yield member


def undescribed(thing):
    """The arguments, and the result, that its docstring leaves out."""
    text = inspect.getdoc(thing)
    if not text:
        return ["everything"]
    if not callable(thing) or thing in NEVER_MADE:
        return []
    signature = inspect.signature(thing)
    arguments = "".join(re.findall(r"^(?:Args|Attributes):\n((?: .*\n?)+)", text, re.MULTILINE))
    described = re.findall(r"^    \**(\w+): \S", arguments, re.MULTILINE)
    names = getattr(thing, "model_fields", signature.parameters)
    missing = [name for name in names if name not in ("self", "kind", *described)]
    gives = not inspect.isclass(thing) and signature.return_annotation is not None
    return missing + ["the result"] * (gives and not re.search(r"Returns:\n +\S", text))


def test_every_argument_and_result_is_described():
    found = dict(public())
    assert {"lg.run", "lg.Staircase.load", "lg.analytic.error_rate", "lg.MT"} <= found.keys()
    assert {name: gaps for name, thing in found.items() if (gaps := undescribed(thing))} == {}


def test_a_gap_is_found():
    def halve(number, exact) -> float:
        """Halve it.

        Args:
            number: Any.
        """

    assert undescribed(halve) == ["exact", "the result"]


def test_help_describes_the_parameters_and_not_pydantic():
    text = pydoc.render_doc(lawgold.MT, renderer=pydoc.plaintext)
    assert "neurons: Neurons in the population. Default: 7200." in text
    assert "model_dump" not in text and text.count("\n") < 100
    assert "replace(self" in pydoc.render_doc(lawgold.Experiment, renderer=pydoc.plaintext)
