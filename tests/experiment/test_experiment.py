"""Layers, kinds, phases, paths, and TOML in and out."""

import pickle
import tomllib

import numpy as np
import pytest

import lawgold as lg
from lawgold.experiment import fingerprint, to_toml
from lawgold.experiment.continuing import continued
from lawgold.experiment.reading import presets, read_layers


def from_settings(*settings, file=None, preset=None):
    return lg.Experiment(**read_layers(file, preset, settings)[0])


def reread(experiment):
    return lg.Experiment(**tomllib.loads(to_toml(experiment)))


def test_the_default_is_the_main_job():
    experiment = lg.Experiment()
    assert (experiment.trials, experiment.learner.neurons) == (3000, 7200)
    schedule = experiment.schedule
    assert (schedule.target_accuracy, schedule.window, schedule.gain) == (0.85, 20, 0.1)
    assert (schedule.start_level, schedule.min_level, schedule.max_level) == (0.9, 0.001, 0.999)


def test_a_file_overrides_a_preset_and_settings_override_both(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text("seed = 4\n[schedule]\nwindow = 100\ngain = 0.3\n")
    experiment = from_settings("schedule.gain=0.5", "seed=0", file=file, preset="wilson2019")
    schedule = experiment.schedule
    assert (schedule.warmup, schedule.window, schedule.gain) == (50, 100, 0.5)
    assert (experiment.trials, experiment.seed) == (500, 0)


def test_another_kind_keeps_only_the_parameters_that_mean_the_same():
    changes = "schedule.step=0.2", "schedule.kind=weighted-up-down"  # in either order
    base = lg.preset("wilson2019").replace({"schedule.target_accuracy": 0.7})
    for order in (changes, changes[::-1]):
        schedule = base.replace(read_layers(settings=order)[0]).schedule
        assert (schedule.kind, schedule.step, schedule.target) == ("weighted-up-down", 0.2, 0.7)
    assert base.replace({"schedule": "fixed"}).schedule == lg.Fixed(level=0.9)


@pytest.mark.parametrize("kind", [{}, {"kind": "mt"}])
def test_what_another_kind_cannot_do_is_not_dropped_silently(kind):
    correlated = lg.Experiment(learner={**kind, "copies": 36, "correlation": 0.5})
    with pytest.raises(lg.InputError, match="correlation"):
        correlated.replace({"learner": "spiking"})


def test_the_default_kind_gives_way_as_a_named_one_does(tmp_path):
    (file := tmp_path / "e.toml").write_text("[schedule]\nwindow = 5\ndown = 2\nmax_level = 0.95")
    schedule = from_settings("schedule=up-down", file=file).schedule
    assert (schedule.down, schedule.max_level) == (2, 0.95)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Schedule.Target-Accuracy = 80%", {"schedule.target_accuracy": 0.8}),
        ("schedule.target_accuracy=.8", {"schedule.target_accuracy": 0.8}),
        ("schedule=Up_Down", {"schedule.kind": "up-down"}),
        ("trials=1e3", {"trials": 1000}),
        ("task.directions=-10,10", {"task.directions": (-10, 10)}),
        ("record.trials=level", {"record.trials": ["level"]}),
        ("record.trials=level, expected_reward", {"record.trials": ["level", "expected_reward"]}),
        ("record.trials=False", {"record.trials": False}),
        ("record.trials=no", {"record.trials": False}),
        ("name=2024", {"name": "2024"}),
        ("name=a=b, $c$", {"name": "a=b, $c$"}),
    ],
)
def test_settings_as_people_type_them(typed, meant):
    assert from_settings(typed) == lg.Experiment().replace(meant)


@pytest.mark.parametrize(
    ("typed", "meant"), [("0.5", (0.5,)), ("0,3.2%, 51.2%", (0, 0.032, 0.512))]
)
def test_lists_of_levels(typed, meant):
    settings = "schedule=constant-stimuli", f"schedule.levels={typed}"
    assert from_settings(*settings).schedule.levels == meant


def test_numpy_values_become_plain_ones():
    levels = np.array([0.25, 0.5])
    experiment = lg.Experiment(trials=np.int64(7), schedule=lg.ConstantStimuli(levels=levels))
    assert reread(experiment).schedule.levels == (0.25, 0.5)


def test_zero_is_a_value():
    assert lg.Experiment(schedule=lg.Fixed(level=0)).schedule.level == 0
    assert lg.Experiment(seed=3).replace({"seed": 0}).seed == 0


def test_the_first_level_moves_inside_narrower_bounds():
    assert lg.Experiment(schedule={"max_level": 0.5}).schedule.start_level == 0.5


PHASED = {
    "trials": 40,
    "schedule": {"target_accuracy": 0.8},
    "phases": [
        {},
        {"trials": 10, "learner": {"learning_rate": 0}},
        {"task": {"directions": [-10, 10]}},
        {"schedule": {"kind": "weighted-up-down", "max_level": 0.5}},
    ],
}


def test_a_phase_takes_what_it_lacks_from_the_experiment_and_not_from_the_phase_before():
    stages = lg.Experiment(**PHASED).stages
    assert [s.trials for s in stages] == [40, 10, 40, 40]
    assert [s.learner.learning_rate for s in stages] == [7e-7, 0, 7e-7, 7e-7]
    assert [s.task.directions[1] for s in stages] == [90, 90, 10, 90]
    assert [s.schedule.target for s in stages] == [0.8] * 4
    assert [s.continues for s in stages] == [False, True, False, False]


def test_phases_as_objects_and_by_dotted_keys():
    phases = [lg.Phase(trials=5), lg.Phase(task=lg.Task(duration=2), schedule=lg.Fixed())]
    experiment = lg.Experiment(phases=phases).replace({"phases.1.schedule.level": 0.3})
    last = experiment.stages[1]
    assert (last.trials, last.task, last.schedule) == (
        3000,
        lg.Task(duration=2),
        lg.Fixed(level=0.3),
    )


def test_a_change_to_a_saved_experiment_reaches_its_phases():
    experiment, change = lg.Experiment(**PHASED), {"schedule.target_accuracy": 0.7, "trials": 9}
    assert reread(experiment).replace(change) == experiment.replace(change)


@pytest.mark.parametrize("name", presets())
def test_presets_survive_toml_and_pickling(name):
    experiment = lg.preset(name)
    assert reread(experiment) == pickle.loads(pickle.dumps(experiment)) == experiment
    assert hash(reread(experiment)) == hash(experiment)


def test_continuing_adds_a_phase_like_the_last():
    saved = lg.Experiment(trials=9, phases=[{}, {"trials": 5, "task": {"duration": 2}}])
    more = continued(saved, {"learner.learning_rate": 0})
    assert more.stages[:2] == saved.stages
    last = more.stages[2]
    assert (last.trials, last.task.duration, last.learner.learning_rate) == (5, 2, 0)
    assert last.continues


@pytest.mark.parametrize("key", ["seed", "replicates", "learner.neurons", "evaluation.levels"])
def test_continuing_cannot_change_what_the_learner_is(key):
    with pytest.raises(lg.InputError, match="cannot change"):
        continued(lg.Experiment(), {key: 5})


def test_a_path_is_relative_to_its_file_and_its_contents_count(tmp_path, monkeypatch):
    folder = tmp_path / "séance 1"
    folder.mkdir()
    for place in (folder, tmp_path):
        (place / "a, b.csv").write_text("level\n0.5\n")
    (folder / "e.toml").write_text('[[phases]]\nschedule = {kind = "replay", file = "a, b.csv"}')
    monkeypatch.chdir(tmp_path)
    experiment = lg.read_experiment("séance 1/e.toml")
    assert experiment.stages[0].schedule.file.path == folder / "a, b.csv"
    typed = from_settings("schedule=replay", "schedule.file=a, b.csv")
    assert typed.schedule.file.path == tmp_path / "a, b.csv"
    before = fingerprint(experiment)
    assert fingerprint(typed.replace({"phases": [{}]})) == before  # the same contents elsewhere
    (folder / "a, b.csv").write_text("level\n0.6\n")
    assert fingerprint(lg.read_experiment("séance 1/e.toml")) != before


def test_a_file_from_windows(tmp_path):
    (tmp_path / "e.toml").write_bytes(
        '\ufeffTrials = 5\r\n[Schedule]\r\nKind = "Fixed"\r\n'.encode()
    )
    assert lg.read_experiment(tmp_path / "e.toml") == lg.Experiment(trials=5, schedule="fixed")
