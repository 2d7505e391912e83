"""Users' own learners and schedules, as plain Python classes."""

import math
import threading
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pytest
import xarray as xr
from scipy.special import ndtr

import lawgold as lg
from lawgold._support.digest import digest
from lawgold.experiment import fingerprint

MT = {"neurons": 64}
QUICK = {"trials": 60, "record": {"checkpoints": 3}, "evaluation": {"trials_per_level": 10}}


@dataclass
class Observer:
    skill: float = 5.0
    Gain: float = 0.0

    def respond(self, level, side, rng):
        return side * level * self.skill + rng.normal()

    def learn(self, correct):
        self.skill += self.Gain * (not correct)


class Known(Observer):
    scale = lg.Scale("contrast", "log", 0.01, 2, 1)

    def accuracy(self, level):
        return ndtr(level * self.skill)

    def weights(self):
        return [self.skill]


class Tiring(Observer):
    def start(self, rng):
        self.skill *= rng.uniform(1, 2)

    def respond(self, level, side, rng):
        self.skill *= 0.999
        return super().respond(level, side, rng)


@dataclass
class Jitter:
    top: float = 0.5

    def start(self, rng):
        self.rng = rng

    def next(self):
        return self.rng.uniform(0, self.top)

    def update(self, correct):
        pass


@dataclass
class Says:
    answer: object

    def next(self):
        return self.answer

    def update(self, correct):
        pass


def run(**values):
    return lg.run(lg.Experiment(**{**QUICK, **values}), progress=False)


def test_an_own_schedule_gives_the_same_run_as_the_built_in_one():
    own, built_in = (run(learner=MT, schedule=s) for s in (lg.Staircase("up-down"), "up-down"))
    np.testing.assert_allclose(own.level, built_in.level, rtol=1e-12)
    np.testing.assert_allclose(own.decision, built_in.decision, atol=1e-4)


def test_the_default_staircase_settles_at_a_known_threshold():
    level = run(learner=Observer(), trials=12_000).level.values[0, 1000:]
    assert np.median(level) == pytest.approx(1.0364 / 5, rel=0.04)  # Φ(1.0364) = 0.85


def test_the_oracle_uses_a_known_accuracy_and_the_scale_is_saved(tmp_path):
    result = run(learner=Known(Gain=0.1), schedule=lg.Oracle(target_accuracy=ndtr(1)))
    skill = 5 + 0.1 * np.cumsum(np.r_[0, 1 - result.correct.values[0]])
    np.testing.assert_allclose(result.level[0], 1 / skill[:-1], rtol=1e-9)
    assert result.weights.item() == pytest.approx(skill[-1])
    loaded = lg.load(lg.save(result, tmp_path))
    learner = lg.experiment_of(loaded).learner
    assert (learner.name, learner.parameters) == ("Known", {"skill": 5, "Gain": 0.1})
    assert lg.plot.levels(loaded).axes[0].get_ylabel() == "Contrast"
    with pytest.raises(lg.InputError, match="never import code"):
        lg.run(lg.experiment_of(loaded))
    for attempt in (lambda: lg.evaluate(loaded), lambda: lg.run(start=loaded)):
        with pytest.raises(lg.InputError, match="not saved"):
            attempt()


def test_frozen_tests_disturb_neither_the_learner_nor_the_users_object():
    mine = Tiring()
    few, many = (run(learner=mine, replicates=2, record={"checkpoints": n}) for n in (0, 6))
    xr.testing.assert_equal(few[["decision", "precision"]], many[["decision", "precision"]])
    assert mine.skill == 5


def test_a_random_schedule_is_seeded_for_each_replicate_and_phase():
    values = {"learner": MT, "schedule": Jitter(), "replicates": 2}
    phases = [{}, {"schedule": {"top": 0.25}}]
    first, again = (run(**values, phases=phases) for _ in range(2))
    xr.testing.assert_identical(first, again)
    level = first.level.values
    assert np.unique(level).size == 240
    assert level[:, 60:].max() < 0.25 < level[:, :60].max()
    assert lg.experiment_of(first) == lg.Experiment(**QUICK, **values, phases=phases).resolved()


def test_a_schedule_may_choose_the_side_and_the_duration():
    own = run(learner=MT, schedule=Says((0.5, -1, 0.25)))
    fixed = run(
        learner={**MT, "learning_rate": 0}, schedule=lg.Fixed(level=0.5), task={"duration": 0.25}
    )
    frozen = run(learner={**MT, "learning_rate": 0}, schedule=Says((0.5, -1, 0.25)))
    assert (own.side == -1).all()
    left = fixed.side.values == -1
    np.testing.assert_allclose(frozen.decision.values[left], fixed.decision.values[left], atol=1e-4)


def test_a_learner_trained_by_an_own_schedule_can_be_tested_and_trained_further():
    first = run(learner=MT, schedule=Jitter())
    assert lg.evaluate(first).precision == first.precision
    for schedule in ("fixed", Says(0.3)):
        phased = run(learner=MT, schedule=Jitter(), phases=[{}, {"schedule": schedule}])
        xr.testing.assert_equal(lg.run({"schedule": schedule}, start=first), phased)
    with pytest.raises(lg.InputError, match="state is not saved"):
        lg.run(start=first)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_cell_of_a_scan_equals_its_run(workers, tmp_path):
    class Local(Tiring):  # as in a notebook, workers cannot import it
        pass

    base = lg.Experiment(**QUICK, learner=Local(), schedule=Jitter(), replicates=2)
    axes = {"learner.Gain": [0, 0.5], "schedule.top": [0.2, 0.4]}
    grid = lg.scan(base, axes, workers=workers, out=tmp_path)
    for i, j in np.ndindex(2, 2):
        alone = run(learner=Local(Gain=0.5 * i), schedule=Jitter(0.2 + 0.2 * j), replicates=2)
        np.testing.assert_array_equal(grid.precision[i, j], alone.precision)
        np.testing.assert_array_equal(grid.training_error_rate[i, j], alone.training_error_rate)


def test_state_code_and_constants_all_tell_experiments_apart():
    source = """
STEP = 0.1
class Mine:
    def __init__(self, first):
        self._levels = {"first": first, "tags": {"a", "b"}}
    def next(self):
        return sum(STEP * self._levels[key] for key in ["first"])
    def update(self, correct):
        pass
"""

    def of(text, first=1):
        cell = {"__name__": "notebook"}
        exec(text, cell)
        return fingerprint(lg.Experiment(schedule=cell["Mine"](first)))

    assert of(source) == of(f"# moved down\n{source}")
    edits = source.replace("0.1", "0.2"), source.replace("STEP *", "STEP +")
    assert len({of(source), of(source, 2), *map(of, edits)}) == 4


def test_functions_are_told_apart_wherever_they_come_from():
    def scaled(factor):
        return lambda x: factor * x

    def make():
        bound = [Observer(skill).learn for skill in (1, 2)]
        held = [Says(array) for array in (np.zeros(5000), np.eye(1, 5000, 2500)[0])]
        return [scaled(1), scaled(2), partial(round, ndigits=1), partial(round), *bound, *held]

    assert len({*map(digest, make())}) == len({*map(digest, make() + make())}) == 8


class Mute(Observer):
    def respond(self, level, side, rng):
        pass


class Terse(Observer):
    def respond(self, level):
        pass


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"learner": Observer}, r"Did you mean an object, Observer\(\)"),
        ({"learner": Terse()}, r"respond\(level, side, rng\)"),
        ({"learner": Mute()}, r"Mute.respond\(\) returned None"),
        ({"learner": Observer(), "schedule": "oracle"}, "no method accuracy"),
        ({"learner": Observer(), "task.duration": 2}, "would ignore"),
        ({"learner": Observer(), "learner.skil": 2}, "Did you mean skill"),
        ({"schedule": Observer()}, r"next\(\) and update\(correct\)"),
        ({"schedule": Says(threading.Lock())}, "cannot be copied"),
        ({"schedule": Says(51.2)}, "Did you mean 0.512"),
        *(({"schedule": Says(a)}, "returned") for a in (None, math.nan, "1", (), (0.5, 0))),
    ],
)
def test_mistakes_are_explained(values, said):
    with pytest.raises(lg.InputError, match=said):
        run(**{"learner": MT, **values})


@dataclass
class Watcher:
    """A learner that asks for the records, and answers by the viewing time."""

    seen: ClassVar[list] = []

    def respond(self, trial):
        return trial.side if trial.duration > 0.5 else -trial.side

    def learn(self, trial, response, outcome):
        self.seen.append((trial.level, trial.duration, response.side, outcome.reward))


def test_a_learner_that_asks_receives_the_whole_trial(tmp_path):
    (path := tmp_path / "s.csv").write_text("level,side,duration\n0.2,1,0.8\n0.3,1,0.1\n")
    values = {"schedule": lg.Replay(file=path), "trials": 2, "record.checkpoints": 0}
    lg.run({"learner": Watcher(), **values})
    assert Watcher.seen == [(0.2, 0.8, 1, 1), (0.3, 0.1, -1, 0)]

    class Simple:
        def respond(self, level, side, rng):
            return side

        def learn(self, outcome):  # a name that alone does not ask for the record
            assert outcome is True

    assert lg.run({"learner": Simple(), "trials": 2}).correct.all()
    for learner in (Simple(), "gradient"):
        with pytest.raises(lg.InputError, match=r"viewing times|task\.duration"):
            lg.run({"learner": learner, **values})


def test_a_schedule_that_asks_sees_the_side_and_the_choice():
    class AgainstBias:
        side = 1

        def next(self):
            return 0.05, self.side

        def update(self, trial, response):
            self.side = -response.side

    run = lg.run({"schedule": AgainstBias(), "trials": 30, "record.checkpoints": 0})
    assert (run.side.values[0, 1:] == -run.choice.values[0, :-1]).all()
