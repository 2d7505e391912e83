"""Every learning rule against effects that are known in people."""

from dataclasses import replace

from lawgold._support.errors import InputError
from lawgold.experiment import Experiment
from lawgold.experiment.layers import leaves, merge
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.rules.built_in import RULES
from lawgold.recipes.base import Bench, Report, recipe
from lawgold.recipes.phenomena.designs import BASE, CHOSEN, groups

RULE = "learner.rule"
FEWEST_REPLICATES = 3  # for an interval
WIDTH = 100  # of the printed table


@recipe("phenomena")
def phenomena(bench: Bench) -> Report:
    """Which learning rules show eight effects known in people; learner.rule chooses the rules."""
    merged = merge({}, bench.changes)
    changes = dict(leaves(merged))
    if chosen := [key for key in (*changes, *merged) if key.startswith(CHOSEN)]:
        raise InputError(f"this recipe's designs are fixed, so {chosen[0]} cannot be set.")
    rules = changes.pop(RULE, list(RULES))
    base = _checked(BASE.replace(changes))
    unchanged = replace(bench, changes={})
    scans = {
        name: unchanged.scan(name, base.replace(design), {RULE: rules})
        for name, design in groups(base.trials).items()
    }

    from lawgold.plot.phenomena import phenomena as draw
    from lawgold.recipes.phenomena.effects import judge, verdicts

    measures = judge(scans)
    table = verdicts(measures)
    notes = [
        "Each cell has the size of the effect's first claim, ± half its 95 % interval over "
        f"{base.replicates} learners. An effect is shown if all its claims are met, and partly "
        "shown if the first is. The table `measures` and the figure have every claim."
    ]
    if changes.keys() - {"name", "seed", "replicates"}:
        notes.append("Parameters were changed, so these are not the designs that were fixed.")
    tables = {"phenomena": table, "measures": measures}
    text = table.rename_axis(None).to_string(line_width=WIDTH)
    return Report({"phenomena": draw(measures)}, tables, notes, text)


def _checked(base: Experiment) -> Experiment:
    if not isinstance(base.learner, PopulationLearner):
        raise InputError(f"the learner {base.learner.kind} takes no learner.rule.")
    if (base.replicates or 0) < FEWEST_REPLICATES:
        raise InputError(f"the verdicts need intervals, so {FEWEST_REPLICATES} replicates or more.")
    return base
