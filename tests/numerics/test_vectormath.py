import numba
import numpy as np
import pytest

from lawgold._numerics.vectormath import exp, log, sincos


@numba.njit
def evaluate(x):
    out = np.empty((4, x.size), np.float32)
    for j in range(x.size):
        out[0, j], out[1, j] = exp(x[j]), log(x[j])
        out[2, j], out[3, j] = sincos(x[j])
    return out


def test_series_agree_with_numpy():
    x = np.linspace(-86, 86, 100_001, dtype=np.float32)
    np.testing.assert_allclose(evaluate(x)[0], np.exp(x.astype(float)), rtol=4e-7)
    x = np.geomspace(1e-30, 1e30, 100_001, dtype=np.float32)
    np.testing.assert_allclose(evaluate(x)[1], np.log(x.astype(float)), rtol=4e-7, atol=1e-9)
    x = np.linspace(-np.pi / 2, np.pi / 2, 100_001, dtype=np.float32)
    np.testing.assert_allclose(evaluate(x)[2:], [np.sin(x), np.cos(x)], atol=3e-7)


def test_exp_saturates():
    low, high = evaluate(np.float32([-1e9, 1e9]))[0]
    assert (low, high) == pytest.approx((np.exp(-87), np.exp(87)), rel=1e-6, abs=0)
