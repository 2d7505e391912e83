"""Experiments as text: TOML files, presets and `KEY=VALUE` settings."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_key, normal_word
from lawgold.experiment.experiment import Experiment
from lawgold.experiment.layers import PARTS, check_heeded, merge
from lawgold.parameters.base import takes_path

PRESETS = Path(__file__).with_name("presets")


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset(name: str) -> Experiment:
    """A named experiment, such as `wilson2019`."""
    return Experiment(**read_layers(preset=name)[0])


def read_experiment(path: str | Path) -> Experiment:
    """The experiment in a TOML file."""
    return Experiment(**read_layers(Path(path).expanduser())[0])


def read_layers(
    file: Path | None = None, preset: str | None = None, settings: Iterable[str] | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values of a preset, under a file's, under the settings; and the `[scan]` table."""
    layers = []
    if preset is not None:
        if normal_word(preset) not in presets():
            raise InputError(f"there is no preset {preset}. {nearest(preset, presets())}")
        layers.append(_read(PRESETS / f"{normal_word(preset)}.toml"))
    if file is not None:
        layers.append(_read(file))
    values: dict[str, Any] = {}
    axes: dict[str, Any] = {}
    for layer in layers:
        axes = layer.pop("scan", axes)
        values = merge(values, layer)
    changes = parse_settings(settings)
    values = merge(values, changes)
    check_heeded(values, changes)
    return values, axes


def _read(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except OSError as error:
        hint = f" Did you mean --preset {file}?" if normal_word(file) in presets() else ""
        raise InputError(f"cannot read {file}: {error.strerror}.{hint}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text, which TOML must be.") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        shown = text.split("\n")[int(line[1]) - 1].strip()[:100] if line else ""
        raise InputError(
            f"{file} is not valid TOML: {error}{': ' if line else '.'}{shown}"
        ) from None
    if not text.strip():
        raise InputError(f"{file} is empty.")
    _anchor_paths(table, file.parent)
    return {normal_key(key): value for key, value in table.items()}


def _anchor_paths(table: Any, folder: Path) -> None:
    """Read a path in a file as relative to that file."""
    kinds = [cls for part in PARTS.values() for cls in part.kinds.values()]
    for key, value in table.items() if isinstance(table, dict) else ():
        name = normal_key(key).rpartition(".")[2]
        is_path = any(takes_path(cls, name) for cls in kinds)
        items = value if isinstance(value, list) else [value]
        for i, item in enumerate(items):
            _anchor_paths(item, folder)
            if is_path and isinstance(item, str) and (folder / item).exists():
                items[i] = str((folder / item).absolute())
        table[key] = items if isinstance(value, list) else items[0]


def parse_settings(settings: Iterable[str] | None) -> dict[str, Any]:
    """`KEY=VALUE` strings as changes.

    >>> parse_settings(["trials=500", "learner.kind=mlp", "task.directions=-10,10"])
    {'trials': 500, 'learner.kind': 'mlp', 'task.directions': [-10, 10]}
    """
    changes = {}
    for setting in settings or ():
        key, equals, text = setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{setting!r} should be KEY=VALUE, as in trials=500.")
        changes[normal_key(key)] = text if normal_key(key) == "name" else parse_value(text)
    return changes


def parse_value(text: str) -> Any:
    """A TOML value, a list without its brackets, or else the text itself."""
    for attempt in (text, f"[{text}]" if "," in text else text.lower()):
        try:
            return tomllib.loads(f"value = {attempt}")["value"]
        except tomllib.TOMLDecodeError:
            continue
    return text.strip()


def to_toml(experiment: Experiment, **tables: Mapping[str, Any]) -> str:
    """The experiment with every value written out, and any further tables."""
    phases = {"phases": experiment.brief_phases()} if experiment.phases else {}
    return tomli_w.dumps({**experiment.to_dict(), **phases, **tables})


def fingerprint(experiment: Experiment, inputs: str | None = None) -> str:
    """A digest of an experiment, and of the files that it names, or of `inputs` in their place."""
    contents = inputs or [contents_digest(path) for path in experiment.paths()]
    text = json.dumps([experiment.to_dict(), contents], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def contents_digest(path: Path) -> str:
    """A digest of a file, or of the files in a folder."""
    digest = hashlib.sha256()
    try:
        for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
            with file.open("rb") as contents:
                digest.update(hashlib.file_digest(contents, "sha256").digest())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    return digest.hexdigest()
