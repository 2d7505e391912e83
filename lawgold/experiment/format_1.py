"""Experiments that release 0.1.0 saved, made to mean today what they meant then."""

from lawgold._support.errors import InputError
from lawgold.experiment.experiment import Experiment
from lawgold.experiment.heeding import Idle, idle
from lawgold.experiment.layers import table_in
from lawgold.parameters.base import Values

SAVED = "# Saved by lawgold, in format"
HEADER = f"{SAVED} 3.\n"
# A replay took no notice of these columns, and so kept the rows that lack a response.
UNREAD = dict.fromkeys(("correct", "choice", "total", "reward"), "none")


def upgrade(text: str, values: Values, axes: Values) -> list[Idle]:
    """Edit a file's values and axes if it is of format 1, and give the idle values taken out.

    Such a file has no header, and unlike those that people type it spells out all of `[record]`.
    """
    record = values.get("record")
    complete = isinstance(record, dict) and record.keys() >= {"trials", "weights", "state"}
    if SAVED in text or not (complete and "replicates" in values):
        return []
    _replay_every_row([values, axes])
    return _drop_idle(values, axes)


def _replay_every_row(value: object) -> None:
    if isinstance(value, dict):
        if value.get("kind") == "replay":
            value.update(UNREAD | value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            _replay_every_row(item)


def _drop_idle(values: Values, axes: Values) -> list[Idle]:
    """They had no effect, and would now be refused. Those that an axis may bring to life stay."""
    try:
        found = idle(Experiment(**values)).values()
    except InputError:  # the axes may supply what is missing
        return []
    scanned = {key.rpartition(".")[2] for keys in axes for key in keys.split(",")}
    dropped = []
    for one in found:
        if one.unmet is None or scanned.isdisjoint(one.unmet.key.split(".")):
            table, _, name = one.key.rpartition(".")
            (table_in(values, table) if table else values).pop(name, None)
            dropped.append(one)
    return dropped
