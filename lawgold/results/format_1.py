"""Results of format 1, which name the files that they read but do not hold them."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from lawgold._support.errors import InputError
from lawgold._support.inputs import DataSet, InputFile
from lawgold.experiment import Experiment
from lawgold.experiment.files import with_files
from lawgold.experiment.layers import table_in, tables_in
from lawgold.experiment.reading import split_axes
from lawgold.parameters.base import Values


def changed_files(table: Values, fingerprint: str) -> dict[str, InputFile]:
    """Stand-ins for a result's files, unless they are all as they were. These cannot be read."""
    files: dict[str, InputFile] = {}

    def stand_in(cls: type[InputFile], name: str | Path | InputFile) -> object:
        if not Path(name).is_absolute():
            return name
        return files.setdefault(str(name), cls(Path(name), digest=fingerprint))

    values, _ = split_axes(table)
    with_stand_ins = with_files(values, stand_in)
    with suppress(InputError):
        if not files or _fingerprint(values, Experiment(**with_stand_ins), files) == fingerprint:
            return {}
    return files


def _fingerprint(values: Values, experiment: Experiment, files: dict[str, InputFile]) -> str:
    """That of format 1, which spelt out each phase."""
    phases = []
    for brief, stage in zip(tables_in(values, "phases"), experiment.stages, strict=False):
        full = stage.to_dict()
        phase = {"trials": full["trials"]}
        for name in full.keys() & values.keys() & {"task", "schedule", "learner"}:
            written = table_in(values, name) | table_in(brief, name)
            phase[name] = {key: written[key] for key in table_in(full, name) if key in written}
        phases.append(phase)
    contents = [DataSet(path).digest_now() for path in sorted(map(Path, files))]
    text = json.dumps([values | {"phases": phases} if phases else values, contents], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
