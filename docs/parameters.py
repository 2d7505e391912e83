"""Writes parameters.md from the parameter classes: `python docs/parameters.py`."""

import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from lawgold.experiment import Condition, Experiment, Phase
from lawgold.experiment.layers import leaves, merge
from lawgold.learners.parameters import Learner
from lawgold.parameters.base import Parameters, plain
from lawgold.parameters.documented import meaning
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.function import OwnFunction
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.record import Record
from lawgold.parameters.task import Task
from lawgold.schedules.parameters import Schedule
from lawgold.tables.options import TableOptions

PAGE = Path(__file__).with_suffix(".md")
HEAD = """\
# Parameters

<!-- Written by docs/parameters.py. Edit the parameter classes, and run it. -->

Every key of an [experiment](experiments.md). Accuracy and coherence are proportions, angles are
degrees, and times are seconds. Where there is no default, the meaning says what happens instead.
In Python each table is a dict, or the class that its section names.
"""
WORDS = {"gt": "above", "ge": "from", "lt": "below", "le": "up to"}


def allowed(field: FieldInfo) -> str:
    kinds = field.annotation, *(k for k in get_args(field.annotation) if k is not OwnFunction)
    if all(get_origin(k) is Literal or k is type(None) for k in kinds[1:]) and kinds[1:]:
        kinds = kinds[1:2]
    if get_origin(kinds[0]) is Literal:
        return ", ".join(f"`{word}`" for word in get_args(kinds[0]))
    limits = {n: number(getattr(m, n)) for m in field.metadata for n in WORDS if hasattr(m, n)}
    if limits.keys() == {"ge", "le"}:
        return f"{limits['ge']} to {limits['le']}"
    return ", ".join(f"{WORDS[name]} {limit}" for name, limit in limits.items())


def number(value: float) -> str:
    return "2⁶³" if value == 2**63 else re.sub(r"e\+?(-?)0?", r"e\1", f"{value:g}")


def shown(value: object) -> str:
    return "" if value in (None, "") else f"`{json.dumps(plain(value), ensure_ascii=False)}`"


def table(cls: type[Parameters], like: type[Parameters] | None = None) -> list[str]:
    """A row for each parameter, but for those that it shares with the class `like`."""
    rows = ["| Key | Default | Allowed | Meaning |", "|---|---|---|---|"]
    shared = []
    for name, field in cls.model_fields.items():
        if like and repr(like.model_fields.get(name)) == repr(field) and field.description:
            shared.append(f"`{name}`")
        elif field.description:
            default = "required" if field.is_required() else shown(field.default)
            means = meaning(field).replace("|", r"\|")
            rows.append(f"| `{name}` | {default} | {allowed(field)} | {means} |")
    blocks = ["\n".join(rows)] if len(rows) > 2 else []
    if shared and (kind := like.field_defaults().get("kind")):
        blocks.append(f"As for `{kind}`: {', '.join(shared)}.")
    return blocks


def summary(cls: type[Parameters]) -> str:
    return (cls.__doc__ or "").partition("\n")[0]


def about(cls: type[Parameters]) -> str:
    return f"{summary(cls)} In Python, `lg.{cls.__name__}`."


def own_defaults(cls: type[Learner]) -> list[str]:
    settings = [f"`{key} = {json.dumps(value)}`" for key, value in leaves(merge({}, cls.defaults))]
    changing = ", ".join(f"`{name}`" for name in cls.adjustable())
    lines = [f"Its precision is the {cls.precision_means}."]
    lines += [f"It changes other defaults: {', '.join(settings)}."] * bool(settings)
    lines += [f"A phase may change {changing}."] * bool(changing)
    if not cls.psychometric:
        keys = ", ".join(f"`{key}`" for key in cls.design_keys) or "nothing"
        lines.append(f"Of `[task]`, `[feedback]` and `[evaluation]` it takes {keys}.")
    return ["\n".join(lines)]


def page() -> str:
    blocks = [HEAD.rstrip(), "## The top of the file", *table(Experiment)]
    for part in (Learner, Schedule):
        blocks.append(f"## `[{part.table}]`")
        for kind, cls in part.named_kinds().items():
            blocks += [f'### `kind = "{kind}"`', about(cls)]
            blocks += own_defaults(cls) if part is Learner else []
            usual = part.kinds[part.default_kind]
            if issubclass(cls, TableOptions):
                blocks += table(cls, TableOptions)
                blocks.append("It also takes [`lg.TableOptions`](tables.md#options).")
            else:
                blocks += table(cls, None if cls is usual else usual)
    for cls in (Task, Feedback, Evaluation, Record):
        blocks += [f"## `[{cls.table}]`", about(cls), *table(cls)]
    for name, cls in {"phases": Phase, "conditions": Condition}.items():
        blocks += [f"## `[[{name}]]`", about(cls), *table(cls)]
    blocks += ["## `[[interventions]]`", summary(Intervention), *table(Intervention)]
    for kind, cls in Intervention.named_kinds().items():
        blocks += [f'### `kind = "{kind}"`', about(cls), *table(cls, Intervention)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
