"""Exports that are imported on first use, so that `lawgold --help` loads no heavy library."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports(
    package: str, names: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`.

    `names` maps each module to the names that it provides. An empty entry exports the module.
    """
    homes = {name: module for module, listed in names.items() for name in listed.split()}
    modules = [module for module, listed in names.items() if not listed]

    def find(name: str) -> Any:
        if name in modules:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find, lambda: sorted([*homes, *modules])
