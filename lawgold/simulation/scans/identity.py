"""What makes two scans the same experiment, so that one may go on from the other's folder."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from lawgold.experiment.grid import Grid


def identify(grid: Grid) -> dict[str, Any]:
    """A scan apart from its replicates and its axes' values, which are free to change."""
    scanned = sorted(grid.keys.values())
    free = tuple(f"{key}." for key in ("name", "replicates", *scanned))
    fixed = {k: v for k, v in _leaves(grid.base.to_dict()) if not f"{k}.".startswith(free)}
    return {"axes": scanned, "parameters": fixed, "files": grid.file_digests()}


def folder_digest(identity: Mapping[str, Any]) -> str:
    """For the name of the default folder, which stays the same when an axis gains values."""
    named = [identity["files"].get(str(value)) for value in identity["parameters"].values()]
    text = json.dumps([identity["axes"], identity["parameters"], named], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def difference(saved: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
    """The first thing that keeps a saved scan from being continued; empty if nothing does."""
    if saved["axes"] != asked["axes"]:
        return f"it is over {', '.join(saved['axes'])}"
    for table, form in (
        ("parameters", "its {} is {}, not {}"),
        ("versions", "it used {} {}, not {}"),
    ):
        old, new = saved[table], asked[table]
        for key in old | new:
            if json.dumps(old.get(key)) != json.dumps(new.get(key)):
                return form.format(key, old.get(key, "unset"), new.get(key, "unset"))
    for path, digest in asked["files"].items():
        if saved["files"].get(path, digest) != digest:
            return f"the contents of {path} have changed since"
    return ""


def _leaves(table: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        value = dict(enumerate(value)) if key == "phases" else value
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
