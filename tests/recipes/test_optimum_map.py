import pytest

import lawgold as lg
from lawgold.recipes import optimum_map


def test_the_map_moves_with_the_settings_and_agrees_with_its_simulation(monkeypatch):
    monkeypatch.setattr(optimum_map, "NOISES", (1,))
    monkeypatch.setattr(optimum_map, "LENGTHS", (0.1, 1))
    changes = {"trials": 1000, "replicates": 12, "learner.neurons": 1440}
    report = lg.reproduce("optimum-map", changes | {"learner.learning_rate": 2e-6}, workers=1)
    table = report.tables["optima"]
    assert sorted(set(table.learning_rate)) == [6.67e-7, 2e-6, 6e-6]
    long = table[table.trials == 1000]
    assert long.predicted.is_monotonic_decreasing  # the choice bias grows with the learning rate
    assert long.simulated.tolist() == pytest.approx(long.predicted.tolist(), abs=0.025)
    assert len(report.figures["optimum_map"].axes) == 1


def test_a_learner_that_the_theory_does_not_cover_is_refused():
    with pytest.raises(lg.InputError, match="does not apply"):
        lg.reproduce("optimum-map", {"learner.kind": "mt", "learner.expectation": "none"})
