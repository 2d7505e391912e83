import numpy as np
import pytest
import xarray as xr
from scipy.stats import binom

import lawgold as lg

RATES = np.array([0.5, 0.7, 1, 1.4, 2])
BLOCKS, LENGTH = 10, 100


def accuracy(rate):
    return 1 - 0.5 * np.exp(-0.1 * np.multiply.outer(rate, np.arange(BLOCKS) + 0.5))


def scan(rng, replicates=39, spread=0.0, grid=RATES):
    """Binomial learners with a known curve. `spread` makes one differ from the next."""
    rates = grid[:, None] * np.exp(spread * rng.normal(size=replicates))
    correct = rng.binomial(LENGTH, accuracy(rates)) / LENGTH
    dims = ("rate", "replicate", "block")
    return xr.Dataset(
        {
            "precision": (dims[:2], rates),
            "block_accuracy": (dims, correct),
            "block_level": (dims, np.full(correct.shape, 0.2)),
        },
        {
            "rate": grid,
            "replicate": range(replicates),
            "block_end": ("block", LENGTH * np.arange(1, BLOCKS + 1)),
        },
    )


def observer(rng, p):
    correct = rng.random(BLOCKS * LENGTH) < np.repeat(p, LENGTH)
    return {"level": np.full(correct.size, 0.2), "correct": correct}


def test_the_deviance_is_the_binomial_one():
    rng = np.random.default_rng(0)
    table = observer(rng, accuracy(1.0))
    found = lg.match(scan(rng), table)
    hits = table["correct"].reshape(BLOCKS, LENGTH).sum(1)
    perfect = binom.logpmf(hits, LENGTH, hits / LENGTH)
    expected = 2 * (perfect - binom.logpmf(hits, LENGTH, found.curves.model)).sum(1)
    np.testing.assert_allclose(found.table.deviance, expected)
    np.testing.assert_allclose(found.curves.model, accuracy(RATES), atol=0.03)
    assert found.best == {"rate": 1}


@pytest.mark.parametrize("spread", [0, 0.3])
def test_the_true_value_is_seldom_ruled_out_though_learners_differ(spread):
    rng = np.random.default_rng(1)
    tables = (observer(rng, accuracy(np.exp(spread * rng.normal()))) for _ in range(100))
    rejected = np.mean(
        [lg.match(scan(rng, 39, spread), t).table.p_value <= 0.05 for t in tables], 0
    )
    assert rejected[2] <= 0.11  # 5 %, and nearly three standard errors
    assert rejected[0] > 0.4 and rejected[-1] > 0.4


def test_a_rate_between_two_cells_lies_within_the_bounds_that_are_stated():
    rng = np.random.default_rng(4)
    coarse = scan(rng, grid=np.array([0.02, 0.1, 0.5, 2.5, 12.5]))
    for _ in range(20):
        found = lg.match(coarse, observer(rng, accuracy(1.2)))
        low, high = found.bounds["rate"]
        assert 0.1 <= low < 1.2 < high and f"anywhere between {low:g} and {high:g}" in str(found)


def test_an_edge_a_poor_fit_and_too_few_replicates_are_stated():
    rng = np.random.default_rng(2)
    expert = observer(rng, np.ones(BLOCKS))
    said = str(lg.match(scan(rng), expert))
    assert "anywhere above 1.4: extend the grid upwards" in said and "fits poorly" in said
    few = lg.match(scan(rng, 5), expert)
    assert "takes 20 replicates" in str(few) and few.bounds == {"rate": (None, None)}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda s, t: (s, t | {"level": 2 * t["level"]}), "did not train on"),
        (lambda s, t: (s, {name: t[name][:500] for name in t}), "only 500"),
        (lambda s, t: (s, [(0.2, 70, 100)]), "a row for each trial"),
        (lambda s, t: (s.isel(rate=0), t), "no scanned axis"),
        (lambda s, t: (s.isel(replicate=0), t), "replicates"),
        (lambda s, t: (s.isel(block=[0]), t), "checkpoints"),
        (lambda s, t: (s.where(s.rate > 0.5), t), "failed"),
    ],
)
def test_what_cannot_be_compared_is_refused(change, said):
    rng = np.random.default_rng(3)
    with pytest.raises(lg.InputError, match=said):
        lg.match(*change(scan(rng), observer(rng, accuracy(1.0))))


def test_a_replayed_learner_is_recovered_among_two_axes(tmp_path):
    base = lg.Experiment(trials=1500, learner=lg.MT(neurons=400, learning_rate=4e-6))
    file = tmp_path / "observer.csv"
    run = lg.run(base.replace({"schedule.kind": "constant-stimuli", "seed": 1}))
    lg.export.trials(run).to_csv(file, index=False)
    replay = base.replace({"schedule.kind": "replay", "schedule.file": file, "replicates": 4})
    axes = {"learner.learning_rate": [2e-7, 4e-6], "learner.decision_noise": [8, 80]}
    found = lg.match(lg.scan(replay, axes, workers=1), file)
    assert found.best == {"learning_rate": 4e-6, "decision_noise": 8}
    legend = lg.plot.match(found).axes[0].get_legend().get_texts()
    assert any("learning rate 4×10⁻⁶" in text.get_text() for text in legend)
