"""What must hold for every experiment, whether it is valid or not."""

import datetime
import math
import tomllib
from contextlib import suppress

import numpy as np
import pytest
import xarray as xr
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

import lawgold as lg
from lawgold.experiment import fingerprint, to_toml
from lawgold.experiment.heeding import idle
from lawgold.experiment.reading import read_layers
from lawgold.learners.parameters import Learner
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.record import Record
from lawgold.parameters.task import Task
from lawgold.results.summaries import run_summary
from lawgold.schedules.parameters import Schedule

LEARNERS = sorted(set(Learner.kinds) - {"own"})
SCHEDULES = sorted(set(Schedule.kinds) - {"own"})


def table(required=(), **optional):
    fixed = {name: st.just(value) for name, value in dict(required).items()}
    return st.fixed_dictionaries(fixed, optional=optional)


def one(*values):
    return st.sampled_from(values)


TARGET, STEP, LEVEL = st.floats(0.5, 1), st.floats(1e-3, 1e3), st.floats(0, 1)
STEADY = table(
    {"kind": "running-average"},
    target_accuracy=TARGET,
    gain=STEP,
    window=st.integers(1, 400),
    warmup=st.integers(0, 30),
)
SCHEDULE = st.one_of(
    STEADY,
    table({"kind": "up-down"}, down=st.integers(1, 5), up=st.integers(1, 3), step=STEP),
    table({"kind": "weighted-up-down"}, target_accuracy=TARGET, max_level=st.floats(0.1, 0.99)),
    table({"kind": "fixed"}, level=LEVEL),
    table({"kind": "constant-stimuli"}, levels=st.lists(LEVEL, min_size=1, max_size=4)),
    table({"kind": "ramp"}, end_level=st.floats(1e-3, 1), spacing=one("log", "linear")),
    table({"kind": "oracle"}, target_accuracy=TARGET),
)
TASK = table(directions=one((-10, 10), (0, 180), (170, -170)), duration=st.floats(0.01, 5))
RATE = st.one_of(st.just(0), st.floats(1e-9, 1e-3))
MT = st.builds(
    lambda *tables: {key: value for t in tables for key, value in t.items()},
    one({"neurons": 101}, {"neurons": 700}, {"neurons": 144, "copies": 12, "correlation": 0.5}),
    table(
        learning_rate=RATE,
        decision_noise=st.floats(0, 100),
        multiplicative_noise=st.floats(0, 10),
        tuning_width=st.floats(1, 200),
        weight_norm=st.floats(1e-4, 100),
        baseline=one((0, 0), (5, 50)),
        fano_factor=one((0, 0), (1, 1)),
        normalisation=one("divisive", "subtractive"),
        expectation=one("window", "sequential", "none"),
        expectation_warmup=st.integers(0, 20),
        expectation_window=st.integers(1, 50),
        subtract_baseline=st.booleans(),
        pooling_exponent=one(0.5, 1.41, 2),
    ),
)
LINEAR = {"dimensions": st.integers(2, 130), "stimulus_noise": st.floats(0.1, 10)}
BASELINES = {
    "perceptron": table(**LINEAR, learning_rate=st.floats(0, 10)),
    "logistic-perceptron": table(**LINEAR, learning_rate=st.floats(0, 10)),
    "bayesian": table(**LINEAR),
    "gradient": table(noise=one("laplace", "cauchy", "logistic"), learning_rate=st.floats(0, 10)),
    "mlp": table(
        {"hidden": 4, "teacher_epochs": 1},
        pretraining=st.integers(0, 50),
        no_repeat=st.integers(0, 60),
    ),
}


@st.composite
def experiments(draw, kind, schedules=SCHEDULE):
    phase = {"trials": st.integers(1, 40), "schedule": schedules}
    if kind == "mt":
        phase |= {"task": TASK, "learner": table(learning_rate=RATE)}
    record = table(
        checkpoints=st.integers(0, 4), trials=one(True, False, ["level"]), weights=st.booleans()
    )
    rest = table(
        name=st.text(max_size=8),
        seed=st.integers(0, 2**63 - 1),
        replicates=st.integers(1, 2),
        record=record,
        phases=st.lists(table(**phase), max_size=3),
    )
    values = {"trials": draw(phase["trials"]), "schedule": draw(schedules), **draw(rest)}
    if kind != "mt":
        return lg.Experiment(**values, learner={"kind": kind, **draw(BASELINES[kind])})
    test = table(
        levels=st.integers(2, 6),
        trials_per_level=st.integers(1, 20),
        method=one("expected", "auto", "simulate"),
    )
    return lg.Experiment(**values, learner=draw(MT), task=draw(TASK), evaluation=draw(test))


SHARE = st.floats(0, 1)
INTERVENTION = st.one_of(
    table({"kind": "lesion", "share": 0.2}, choose=one("most-sensitive", "least-sensitive")),
    table({"kind": "microstimulation", "rate": 5}, direction=one(90, -180)),
    table({"kind": "retuning", "gain": 0.5}, tuning_width=st.floats(1, 200), share=one(0, 0.5)),
    table({"kind": "forgetting", "amount": 0.5}, direction=one(90, -180)),
)


@st.composite
def designs(draw, choices):
    def each(values):
        return st.lists(values, min_size=choices, max_size=choices)

    turned = [[start + 40 * k for k in range(choices)] for start in (-90, 0)]
    track = {
        "task": table(
            directions=one(*turned),
            prior=SHARE,
            rewards=each(st.floats(0, 5)),
            duration=one(0.5, [0.2, 1]),
        ),
        "feedback": table(share=one(0.3, 1), false_share=each(SHARE), kind=one("reward", "answer")),
        "schedule": table(target_accuracy=st.floats(0.51, 1)),
    }
    rules = ["law-gold", *["mean-reward", "reinforce", "perceptron", "hebbian"] * (choices == 2)]
    phase = table(
        {"trials": 25},
        **track,
        learner=table(rule=one(*rules)),
        interventions=st.lists(INTERVENTION, max_size=2),
    )
    return lg.Experiment(
        learner={"neurons": 200, "learning_rate": 2e-5, "initial_alignment": draw(one(0, 0.3))},
        task={"directions": turned[0]},
        record={"checkpoints": 1},
        seed=draw(st.integers(0, 1000)),
        block_trials=draw(one(0, 1, 7)),
        conditions=[draw(table(**track, share=SHARE)), draw(table({"name": "b"}, **track))],
        phases=draw(st.lists(phase, min_size=1, max_size=3)),
    )


def check_toml(experiment):
    again = lg.Experiment(**tomllib.loads(to_toml(experiment)))
    assert again == experiment and again.stages == experiment.stages


def check_run(experiment, folder):
    result = lg.run(experiment, workers=1, progress=False)
    for name in {"level", "decision", "weights", "block_level", "training_error_rate"} & {*result}:
        assert np.isfinite(result[name]).all(), name
    assert (np.isfinite(result.precision) | (result.status != lg.Status.OK)).all()
    learner = experiment.learner
    if getattr(learner, "normalisation", "") == "divisive":
        norms = (result.weights.astype(float) ** 2).sum(result.weights.dims[1:])
        pools = (experiment.choices - 1) / 2 if experiment.choices > 2 else 1
        np.testing.assert_allclose(norms, pools * learner.weight_norm, rtol=1e-4)
    loaded = lg.load(lg.save(result, folder, overwrite=True))
    xr.testing.assert_identical(loaded, result)
    assert fingerprint(lg.experiment_of(loaded)) == result.attrs["fingerprint"]
    assert "precision" in run_summary(loaded)
    return loaded


def check_experiment(experiment, folder):
    check_toml(experiment)
    assume(not idle(experiment))
    saved = check_run(experiment, folder)
    phases = [stage.to_dict() for stage in experiment.stages]
    more = {"trials": 5, "interventions": []}
    whole = experiment.replace({"phases": [*phases, {**phases[-1], **more}]})
    xr.testing.assert_equal(lg.run({"trials": 5}, start=saved), lg.run(whole))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@settings(max_examples=5, suppress_health_check=[HealthCheck.filter_too_much])
@given(experiments("mt", STEADY))
def test_valid_experiments_run_save_and_continue(folder, experiment):
    check_experiment(experiment, folder)


@pytest.mark.parametrize("choices", [2, pytest.param(3, marks=pytest.mark.slow)])
@settings(max_examples=8, suppress_health_check=[HealthCheck.filter_too_much])
@given(data=st.data())
def test_designs_rules_and_interventions_together(folder, choices, data):
    experiment = data.draw(designs(choices))
    check_experiment(experiment, folder)
    run = lg.run(experiment.replace({"replicates": 2}))
    scan = lg.scan(experiment.replace({"replicates": 2}), {"learner.learning_rate": [0, 2e-5]})
    for name in "precision_curve", "block_level_by_condition":
        np.testing.assert_array_equal(scan[name][1], run[name])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mt", *BASELINES])
@settings(max_examples=20, suppress_health_check=[HealthCheck.filter_too_much])
@given(data=st.data())
def test_every_learner_with_every_schedule(folder, kind, data):
    usable = SCHEDULE.filter(lambda s: kind != "mlp" or s["kind"] != "oracle")
    check_experiment(data.draw(experiments(kind, usable)), folder)


@pytest.mark.slow
@settings(max_examples=4)
@given(
    table({"kind": "spiking", "neurons": 40}, decision_bound=st.floats(0, 20), learning_rate=RATE),
    STEADY,
    st.integers(1, 12),
    st.integers(0, 2**63 - 1),
)
def test_the_spiking_learner(folder, learner, schedule, trials, seed):
    small = {"task": {"duration": 0.2}, "evaluation": {"levels": 2, "trials_per_level": 3}}
    values = {"learner": learner, "schedule": schedule, "trials": trials, "seed": seed}
    check_experiment(lg.Experiment(**small, **values, record={"checkpoints": 1}), folder)


JUNK = [
    *(0, -1, 85, 0.5, 10**30, 1e308, math.nan, -math.inf, True, None, "", "x", "1,2", "50%"),
    *([], [0], [1, "a"], [[1], [2]], {}, {"a": 1}, datetime.date(2009, 5, 1)),
]
TABLES = [
    *(({"learner": kind}, Learner.kinds[kind]) for kind in LEARNERS),
    *(({"schedule": kind}, Schedule.kinds[kind]) for kind in SCHEDULES),
    *(({}, cls) for cls in (Task, Feedback, Evaluation, Record, lg.Experiment)),
]


@pytest.mark.parametrize(("base", "cls"), TABLES, ids=lambda x: getattr(x, "__name__", ""))
def test_any_value_of_any_parameter_is_refused_or_survives_toml(base, cls):
    for name, info in cls.model_fields.items():
        for value in [*JUNK, info.default]:
            try:
                experiment = lg.Experiment(**{**base, cls.key(name): value})
                fingerprint(experiment)  # which reads any file
            except lg.InputError as error:
                needs_more = info.is_required() or "is needed" in str(error)
                assert value is not info.default or needs_more, (name, "refuses its default")
                assert "\n" not in str(error) and str(error)[-1] in ".?", (name, value)
            else:
                if not experiment.files():  # a table lies beside the text, and not in it
                    check_toml(experiment)


@pytest.mark.parametrize(
    ("name", "base", "cls"),
    [
        ("conditions", {}, lg.Condition),
        *(("interventions", {"kind": kind}, cls) for kind, cls in Intervention.kinds.items()),
    ],
    ids=str,
)
def test_any_value_in_a_list_of_tables_is_refused_or_survives_toml(name, base, cls):
    needed = {"share": 0.5, "rate": 1, "gain": 2, "amount": 0.5}
    base = base | {key: value for key, value in needed.items() if key in cls.model_fields}
    others = [{}] if name == "conditions" else []
    check_toml(lg.Experiment(**{name: [base, *others]}))
    for key in cls.model_fields:
        for value in JUNK:
            with suppress(lg.InputError):
                check_toml(lg.Experiment(**{name: [base | {key: value}, *others]}))


WORDS = [
    "learner",
    "schedule",
    "task",
    "record",
    "phases",
    "conditions",
    "interventions",
    "feedback",
    "share",
    "kind",
    "trials",
    "level",
    "0",
    "instance",
    "name",
]
SETTING = st.builds(
    lambda key, value: f"{'.'.join(key)}={value}",
    st.lists(one(*WORDS), min_size=1, max_size=4),
    one("1", "fixed", "own", "[]", "[{}]", "[1]", "{}", "{kind=1}", "[{task=1}]", "")
    | st.text(max_size=4),
)


def test_any_settings_are_refused_or_survive_toml():
    accepted = []

    @settings(max_examples=200)
    @given(st.lists(SETTING, min_size=1, max_size=3), st.booleans())
    @example(["phases.0.schedule=fixed", "trials=1"], True)
    def check(typed, phased):
        with suppress(lg.InputError):
            values, _ = read_layers(settings=["phases=[{}]"] * phased + typed)
            accepted.append(lg.Experiment(**values))

    check()
    assert accepted
    for experiment in accepted:
        check_toml(experiment)
