"""The likelihood, the smoother and the simulations, each against a plain statement of it."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats
from scipy.special import expit, ndtr, ndtri

import lawgold as lg
from lawgold.observers.learning import cohort, nodes, trainer
from lawgold.observers.learning.fitting import prepared
from lawgold.observers.learning.model import PERSISTENCE, START_SD, Model
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.priors import PARAMETERS, Gaussian
from lawgold.observers.learning.records import BIAS, HISTORY, LANE_RECORD, LANES, pick_lanes
from lawgold.observers.learning.rules import Rule
from lawgold.observers.learning.smoother import smooth
from lawgold.observers.learning.subjects import read_subjects


def model_of(data, rule, is_mt=False):
    (subject,), _ = read_subjects(data, {}, [], None)
    trials, reduction = prepared(subject, subject.trials.size, {})
    return Model(Rule(rule, {}), reduction, is_mt), trials


def point_of(model, **values):
    return np.array(
        [
            PARAMETERS[name].link.forward(values.get(name, PARAMETERS[name].median))
            for name in model.names
        ]
    )


@pytest.mark.parametrize("mean", [-5.0, -1.3, 0.4, 3.0])
def test_the_nodes_have_the_moments_of_a_truncated_normal(mean):
    table, (row, share) = nodes.node_table(), nodes.locate(mean)
    chance, *rest = (nodes.between(table, row, k, share) for k in range(table.shape[1]))
    values, weights = np.split(np.array(rest), 2)
    assert chance == pytest.approx(ndtr(mean), rel=1e-3)
    for power in range(6):
        expected = stats.truncnorm(-mean, np.inf).moment(power)
        assert weights @ values**power == pytest.approx(expected, rel=1e-3, abs=1e-4)


def particle_filter(run, rule, rate, particles, rng):
    """P(choice) on each trial, from every weight of the full model as docs/model.md states it."""
    one, f32 = run.isel(replicate=0), np.float32
    k0, kp, kn, fano, preferred = (
        one[name].values
        for name in (
            "baseline",
            "preferred_gain",
            "null_gain",
            "fano_factor",
            "preferred_direction",
        )
    )
    pool = sliding_window_view(rng.standard_normal(2**20, f32), k0.size)  # cheaper than new noise
    w = rng.standard_normal((particles, k0.size), f32)
    past, slope, weight, found = (
        np.zeros((particles, 0)),
        np.zeros(particles),
        np.ones(particles),
        [],
    )
    mean_output, mean_choice = np.zeros(particles), 0.0
    rewards = one.correct.values.astype(float)
    for t, (c, s, choice) in enumerate(
        zip(one.level.values, one.side.values, one.choice.values, strict=True)
    ):
        w *= np.sqrt(0.02 / np.einsum("ij,ij->i", w, w))[:, None]
        distance = (90.0 * s - preferred + 180) % 360 - 180
        m = k0 + c * (kn + (kp - kn) * np.exp(-(distance**2) / (2 * 30**2)))
        x = pool[rng.integers(len(pool), size=particles)] * f32(np.sqrt(fano * m))
        x = np.maximum(x + f32(m), 0)
        centre = np.einsum("ij,ij->i", w, x) - (rule == "hebbian") * 2 * 8 * mean_choice
        p = ndtr(choice * centre / 8)
        found.append(weight @ p / weight.sum())
        weight *= p / found[-1]
        y = centre - 8 * choice * ndtri(rng.random(particles) * p)
        if rule == "law-gold":
            past, r = np.c_[past, abs(y)][:, -300:], rewards[: t + 1][-300:]
            for _ in range(4 * (t >= 50)):
                e = expit(slope[:, None] * past)
                slope += (past * (r - e)).sum(1) / (past**2 * e * (1 - e)).sum(1)
            g = choice * (rewards[t] - expit(slope * abs(y)))
        else:
            g = np.tanh(y / 8 + 2 * choice * (2 * rewards[t] - 1)) / 2 - mean_output
            mean_output += 0.02 * g
        mean_choice += 0.02 * (choice - mean_choice)
        w += f32(rate * g)[:, None] * x
        if weight.sum() ** 2 < particles / 2 * (weight @ weight):
            kept = rng.choice(particles, particles, p=weight / weight.sum())
            w, past, slope, mean_output = w[kept], past[kept], slope[kept], mean_output[kept]
            weight = np.ones(particles)
    return np.array(found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "schedule"),
    [("law-gold", "running-average"), ("law-gold", "constant-stimuli"), ("hebbian", "up-down")],
)
def test_the_likelihood_is_that_of_a_particle_filter_over_the_full_model(rule, schedule):
    rate = 7e-7
    run = lg.run({"trials": 500, "learner.rule": rule, "schedule": schedule})
    exact = particle_filter(run, rule, rate, 100, np.random.default_rng(0))
    model, trials = model_of(run, rule, is_mt=True)
    ours, wrong = (
        model.p_choice(point_of(model, learning_rate=rate * factor), trials) for factor in (1, 1.5)
    )
    # What is left is the particles' own noise, and how these neurons differ from average ones.
    assert np.std(ours - exact) < min(0.025, np.std(wrong - exact) / 2)
    assert abs(np.log(ours / exact).mean()) < 0.004


def test_without_a_rule_the_smoother_gives_the_posterior_of_the_whole_path(observer):
    """The truth is from paths drawn from the prior, and weighed by their likelihood."""
    table = observer(trials=24, start=1, end=1, bias=0.5).assign(session=np.arange(24) // 12)
    model, trials = model_of(table, "none")
    drift, jump, lapse = np.array([0.15, 0.1, 0.05]), np.array([0.5, 0.4, 0.2]), 0.05
    names = "sensitivity", "bias", "history"
    values = {f"{name}_drift": it for name, it in zip(names, drift, strict=True)}
    values |= {f"{name}_jump": it for name, it in zip(names, jump, strict=True)}
    point = point_of(model, start=1, lapse=lapse, history=0, **values)

    rng, count = np.random.default_rng(0), 100_000
    state = [1, 0, 0] + rng.standard_normal((count, 3)) * [0, START_SD[BIAS], START_SD[HISTORY]]
    weight, last, paths = np.ones(count), 0, []
    for trial in trials:
        fresh = trial["new_session"]
        state = state + rng.standard_normal((count, 3)) * np.hypot(drift, fresh * jump)
        y = state @ [trial["side"] * trial["level"], 1, last * (not fresh)]
        weight *= lapse / 2 + (1 - lapse) * ndtr(trial["choice"] * y)
        state[:, 1:] *= 1 - 1 / PERSISTENCE
        last = trial["choice"]
        paths.append(state)
    mean = np.average(paths, 1, weight)
    sd = np.sqrt(np.average((paths - mean[:, None]) ** 2, 1, weight))

    certain = Gaussian(point, 1e12 * np.eye(point.size))
    ours, our_sd = (
        a[:, [0, BIAS, HISTORY]]
        for a in smooth(Posterior(model, certain, certain, 0, True), trials)
    )
    assert np.log(model.p_choice(point, trials)).sum() == pytest.approx(
        np.log(weight.mean()), abs=0.1
    )
    assert ours == pytest.approx(mean, abs=0.05)
    assert our_sd == pytest.approx(sd, rel=0.1)


def test_picked_lanes_keep_all_that_they_hold():
    rng = np.random.default_rng(0)
    states = rng.random(3 * LANE_RECORD.itemsize // 8).view(LANE_RECORD)
    chosen = rng.integers(3 * LANES, size=2 * LANES)
    picked = pick_lanes(states, chosen)
    for new, old in enumerate(chosen):
        (a, i), (b, j) = divmod(new, LANES), divmod(old, LANES)
        assert np.array_equal(picked["covariance"][a, ..., i], states["covariance"][b, ..., j])
        memories = (
            picked["memory"][a].reshape(3, LANES, -1),
            states["memory"][b].reshape(3, LANES, -1),
        )
        assert np.array_equal(memories[0][:, i], memories[1][:, j])


def test_a_trainer_who_opposes_the_last_choice_is_found_and_a_random_one_is_left_alone(observer):
    _, trials = model_of(observer(trials=4000), "none")
    assert not trainer.fit_trainer(trials)[1:].any()
    p = expit(-trials["choice"][:-1].astype(float))
    trials["side"][1:] = np.where(np.random.default_rng(1).random(p.size) < p, 1, -1)
    assert trainer.fit_trainer(trials) == pytest.approx([0, 0, -1, 0, 0], abs=0.4)


def test_a_cohort_s_spread_leaves_out_the_noise_of_its_members():
    rng, default = np.random.default_rng(0), Gaussian(np.zeros(1), np.eye(1) / 2**2)
    measured = rng.normal(1, 0.5, 1000) + rng.normal(0, 0.5, 1000)
    precision = default.precision + 4
    fits = [(Gaussian(4 * value / precision[0], precision), default) for value in measured]
    found = cohort.population(default, fits)
    assert (found.mean[0], found.sd[0]) == pytest.approx((1, 0.5), abs=0.07)
