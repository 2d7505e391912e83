import numpy as np
import pytest

import lawgold as lg


@pytest.mark.parametrize("preset", ["lawgold2009", "wilson2019"])
def test_a_rotation_is_the_frozen_test_on_the_turned_task(preset):
    changes = {"trials": 500, "replicates": 2, "learner.neurons": 720, "record.checkpoints": 1}
    result = lg.run(lg.preset(preset).replace(changes | {"learner.learning_rate": 1e-5}))
    found = lg.specificity(result, rotations=[30, -10])
    assert found.rotation.values.tolist() == [-10, 0, 30]
    turned = lg.evaluate(result, task={"directions": (-60, 120)})
    np.testing.assert_allclose(found.precision.sel(rotation=30), turned.precision, rtol=1e-5)
    np.testing.assert_allclose(found.precision.sel(rotation=0), result.precision, rtol=1e-5)
    # Half a turn exchanges the two stimuli. Sampled answers would blur that, so none is drawn.
    exact = lg.specificity(result, rotations=[180], evaluation={"method": "expected"})
    np.testing.assert_allclose(exact.transfer.sel(rotation=180), -1, atol=1e-6)
