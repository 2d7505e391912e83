"""A scan's keys and values, in the words of a figure."""

import re
import textwrap
from collections.abc import Mapping

import numpy as np
import xarray as xr

from lawgold.plot.labelled import legible, titled
from lawgold.plot.style import number
from lawgold.results.cells import label

LONGEST_LABEL = 90
PLACE = re.compile(r"\b(phase|condition|intervention)s\.([^.]+)\.")


def variable_name(name: str, capital: bool = True) -> str:
    words = "PSE" if name == "pse" else label(name).replace("_", " ")
    return titled(words) if capital else words


def axis_name(labels: xr.DataArray, capital: bool = True) -> str:
    """Such as "Target accuracy in phase 1", for the key `phases.1.schedule.target_accuracy`."""
    key = str(labels.attrs.get("key", labels.name))
    places = [f" in {kind} {label(which)}" for kind, which in PLACE.findall(key)]
    *tables, name = PLACE.sub("", key).split(".")
    if tables and (name in ("kind", "share", "trials") or name.isdecimal()):  # vague alone
        name = f"{tables[-1]} {name}"
    return variable_name(name, capital) + "".join(places)


def place_name(result: xr.Dataset, steps: Mapping[str, int]) -> str:
    """The name of the place that is so many steps along each axis."""
    return ", ".join(
        f"{axis_name(result[dim], capital=not k)}: {value_name(result[dim].values[step])}"
        for k, (dim, step) in enumerate(steps.items())
    )


def value_names(values: np.ndarray) -> list[str]:
    """Labels. Long ones lose the start that they share, so that they can still be told apart."""
    if values.dtype.kind == "f":  # as from np.geomspace; three digits will do if they differ
        rounded = np.array([float(f"{value:.3g}") for value in values])
        values = rounded if np.unique(rounded).size == values.size else values
    texts = [value_name(value) for value in values]
    if len(texts) > 1 and max(map(len, texts)) > LONGEST_LABEL:
        words = [text.split(" ") for text in texts]
        shared = [len(set(column)) == 1 for column in zip(*words, strict=False)]
        first = [*shared[:-1], False].index(False)
        texts = [" ".join(["…"] * bool(first) + own[first:]) for own in words]
    return [legible(textwrap.fill(text[:LONGEST_LABEL], 30)) for text in texts]


def value_name(value: object) -> str:
    if isinstance(value, np.integer):  # in full, since it may be a seed
        return f"{value:,}"
    return number(float(value)) if isinstance(value, float | np.floating) else label(value)
