import numpy as np
import pytest
from scipy import stats

from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import LANES, Noise, Seeds, fill_bits, fill_normal, normal, uniform


def normals(trials, size=7200, seed=0):
    stream, out = Seeds(seed, 0).stream(0, LANES), rows(trials, size)
    for row in out:
        fill_normal(stream, row)
    return out


def test_one_lane_is_numpys_generator():
    seeds = Seeds(5, 2)
    stream = seeds.stream(3)
    expected = seeds.generator(3).random(100)
    assert [uniform(stream) for _ in range(100)] == pytest.approx(expected, abs=2.0**-52)


@pytest.mark.parametrize("steps", [1, 4, 11])
def test_each_lane_gives_numpys_bits(steps):
    stream = Seeds(1, 0).stream(0, LANES)
    start, bits = stream.copy(), np.zeros((2, steps, LANES), np.uint64)
    for call in bits:
        fill_bits(stream, call.ravel())
    for lane in range(LANES):
        generator = np.random.SFC64()
        state = np.append(start[lane:-1:LANES], start[-1])
        generator.state = generator.state | {"state": {"state": state}}
        assert (bits[..., lane].ravel() == generator.random_raw(2 * steps)).all()


def test_transform_is_box_muller():
    bits = np.zeros(3616, np.uint64)
    fill_bits(Seeds(0, 0).stream(0, LANES), bits)
    first, second = bits.view(np.int32).reshape(2, -1).astype(np.int64)
    radius = np.sqrt(-2 * np.log(((first & 0x7FFFFFFF) + 0.5) / 2**31))
    angle = second * np.pi / 2**32
    expected = np.r_[radius * np.sin(angle), np.where(first < 0, -1, 1) * radius * np.cos(angle)]
    assert normals(1)[0] == pytest.approx(expected, abs=1e-5)


def test_distribution_and_tails():
    z = normals(2000).ravel()
    edges = np.r_[-np.inf, np.linspace(-4.5, 4.5, 91), np.inf]
    counts = np.histogram(z, edges)[0]
    assert stats.chisquare(counts, z.size * np.diff(stats.norm.cdf(edges))).pvalue > 0.001
    assert 4.8 < np.abs(z).max() < 6.7


@pytest.mark.parametrize("power", [1, 2])
def test_no_correlation_between_any_two_places_or_trials(power):
    z = normals(20_000, 256).astype(float) ** power
    correlation = np.corrcoef(np.c_[z[1:], z[:-1]].T)
    scores = correlation[np.triu_indices(512, 1)] * np.sqrt(len(z))
    assert np.abs(scores).max() < 5.5
    assert scores.std() == pytest.approx(1, abs=0.02)


def test_scalar_normal():
    stream = Seeds(0, 0).stream(0)
    assert stats.kstest([normal(stream) for _ in range(20_000)], "norm").pvalue > 0.001


def test_every_seed_replicate_and_purpose_has_its_own_stream():
    streams = [
        int(stream[0])
        for seeds in (Seeds(0, 0), Seeds(0, 1), Seeds(1, 0))
        for test in (False, True)
        for stream in Noise.of(seeds, test)
    ]
    assert len(set(streams)) == 18
