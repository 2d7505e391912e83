import numpy as np
import pytest

import lawgold as lg

SMALL = {"trials": 150, "replicates": 3, "learner.neurons": 512, "learner.learning_rate": 2e-5}


def test_each_row_is_what_a_run_of_that_schedule_gives():
    report = lg.reproduce("staircases", {**SMALL, "schedule.target_accuracy": 0.75}, workers=1)
    table = report.tables["schedules"]
    np.testing.assert_allclose(table.target[:7], [0.75] * 4 + [0.5 ** (1 / n) for n in (2, 3, 4)])
    assert table.target[7:].isna().all()
    row, alone = table.loc["3-down 1-up"], lg.run({**SMALL, "schedule": "up-down"})
    blocks = alone.correct.values[:, 50:].reshape(3, 10, 10).mean(2)
    assert row.precision == pytest.approx(alone.precision.mean())
    assert row.accuracy == pytest.approx(blocks.mean())
    assert row.block_rms == pytest.approx(np.sqrt(np.mean((blocks - 0.5 ** (1 / 3)) ** 2)))
    assert row.advantage == pytest.approx(row.precision - table.precision["running average"])


def test_another_schedule_is_refused():
    with pytest.raises(lg.InputError, match="chooses the schedules"):
        lg.reproduce("staircases", {"schedule": "oracle"})
