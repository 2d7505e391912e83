import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import lawgold as lg
from lawgold.recipes.phenomena.designs import groups
from lawgold.recipes.phenomena.effects import EFFECTS, Outcomes, interval, judge

CONDITIONS = ["trained", "turned-30", "turned-90", "turned-180"]
# What people would do. Gains are 10 on the trained task and 0 on others, unless they are here.
HUMAN_GAINS = {
    "random-feedback": 0,
    "silent-hard": 0,
    "roved-similar": 2,
    ("coarse", "turned-30"): 8,
}
HUMAN_PLUS = {"weak-false": 0.7, "stimulated-plus": 0.7, "stimulated-minus": 0.3}


def invented(gains=(), plus=(), noise=0.01):
    """Each group's scan of one rule, which behaves as people do but for the changes."""
    rng = np.random.default_rng(0)
    gains, plus, scans = HUMAN_GAINS | dict(gains), HUMAN_PLUS | dict(plus), {}
    for group in groups(1):
        gain = [gains.get(group, 10), *(gains.get((group, name), 0) for name in CONDITIONS[1:])]
        after = gain + rng.normal(0, 10 * noise, (1, 12, 4))
        curve = 3 + np.stack([0 * after, after], 2)
        p_plus = plus.get(group, 0.5) + rng.normal(0, noise, (1, 12, 4, 2))
        scans[group] = xr.Dataset(
            {
                "precision_curve": (("rule", "replicate", "checkpoint", "condition"), curve),
                "p_plus": (("rule", "replicate", "condition", "signed_level"), p_plus),
            },
            {"rule": ["mine"], "condition": CONDITIONS, "signed_level": [-0.001, 0.001]},
        )
    return scans


def verdicts(scans):
    return judge(scans).groupby("effect").verdict.first().to_dict()


def test_a_learner_like_people_shows_every_effect():
    assert list(verdicts(invented()).values()) == ["shown"] * 8


@pytest.mark.parametrize(
    ("effect", "claim", "changes"),
    [
        ("feedback", 0, {"gains": {"random-feedback": 10}}),
        ("feedback", 1, {"gains": {"half-feedback": 1, "random-feedback": -5}}),
        ("feedback", 2, {"gains": {"random-feedback": 5}}),
        ("false feedback", 0, {"plus": {"weak-true": 0.7}}),
        ("false feedback", 1, {"plus": {"weak-false": 0.5, "weak-true": 0.3}}),
        ("no feedback", 0, {"gains": {"silent-hard": 10}}),
        ("no feedback", 1, {"gains": {"silent": 0, "silent-hard": -5}}),
        ("no feedback", 2, {"gains": {"silent-hard": 5}}),
        ("no feedback", 3, {"gains": {"hard": 5}}),
        ("no feedback", 3, {"gains": {"hard": 15}}),
        ("easy trials", 0, {"gains": {"silent-mixed": 1}}),
        ("easy trials", 1, {"gains": {"silent-mixed": 5}}),
        ("roving", 0, {"gains": {"roved-similar": 9}}),
        ("roving", 1, {"gains": {"roved-dissimilar": 2}}),
        ("easy transfer", 0, {"gains": {("fine", "turned-30"): 8}}),
        ("easy transfer", 1, {"gains": {("coarse-hard", "turned-30"): 8}}),
        ("specificity", 0, {"gains": {("fine", "turned-90"): 9, ("fine", "turned-180"): 9}}),
        ("specificity", 1, {"gains": {("fine", "turned-90"): -4}}),
        ("specificity", 2, {"gains": {("fine", "turned-180"): 4}}),
        ("stimulation", 0, {"plus": {"stimulated-plus": 0.3}}),
        ("stimulation", 1, {"plus": {"stimulated-minus": 0.7}}),
    ],
)
def test_every_claim_can_fail(effect, claim, changes):
    rows = judge(invented(**changes)).query("effect == @effect")
    assert not rows.met.iloc[claim]
    assert set(rows.verdict) == {"partly shown" if claim else "not shown"}


def test_noise_no_learning_and_failure_show_nothing():
    assert set(verdicts(invented(noise=5)).values()) == {"not shown"}
    idle = invented(dict.fromkeys([*groups(1), *HUMAN_GAINS], 0), dict.fromkeys(HUMAN_PLUS, 0.5))
    assert set(verdicts(idle).values()) == {"not shown"}
    broken = invented()
    broken["roved-similar"].precision_curve[0, 3] = np.nan
    assert verdicts(broken) == verdicts(invented()) | {"roving": "no result"}


def test_a_differences_interval_is_the_paired_t_interval():
    scans = {name: scan.sel(rule="mine") for name, scan in invented().items()}
    outcomes = Outcomes(scans)
    a, b = (scans[name].precision_curve[:, 1, 0] for name in ("hard", "silent"))
    expected = stats.ttest_rel(a, b).confidence_interval()
    np.testing.assert_allclose(interval(outcomes.gain("hard") - outcomes.gain("silent")), expected)


@pytest.mark.parametrize(
    "changes",
    [{"feedback": {"share": 0.5}}, {"phases": [{}]}, {"learner": "gradient"}, {"replicates": 2}],
)
def test_what_would_break_the_designs_is_refused(changes):
    with pytest.raises(lg.InputError, match=next(iter(changes))):
        lg.reproduce("phenomena", changes)


def test_other_recipes_refuse_conditions():
    with pytest.raises(lg.InputError, match="conditions"):
        lg.reproduce("staircases", {"conditions": [{"name": "a"}, {"name": "b"}]})


@pytest.mark.slow
def test_a_tiny_run_has_a_row_for_each_rule():
    tiny = {"trials": 10, "replicates": 3, "learner.neurons": 200, "learner.rule": "hebbian"}
    report = lg.reproduce("phenomena", tiny)
    assert report.tables["phenomena"].index.tolist() == ["hebbian"]
    assert "not the designs that were fixed" in str(report)


@pytest.mark.slow
def test_the_page_has_the_verdicts_and_a_rule_that_never_learns_shows_nothing():
    def idle(trial, memory):
        return 0.0

    page = (Path(__file__).parents[2] / "docs" / "phenomena.md").read_text("utf-8")
    stated = {rule: row.split(" | ") for rule, row in re.findall(r"\| `(.+?)` \| (.+) \|", page)}
    measures = lg.reproduce("phenomena", {"learner.rule": [*stated, idle]}).tables["measures"]
    found = measures.drop_duplicates(["rule", "effect"]).groupby("rule").verdict.agg(list)
    assert len(stated) == 5
    assert found.to_dict() == stated | {"idle": ["not shown"] * len(EFFECTS)}
