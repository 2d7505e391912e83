"""Every function that reads a result gives the right answer for an edited one, or refuses it."""

from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import lawgold as lg
from lawgold.results.summaries import run_summary, summary_table

TRANSFER = {
    "replicates": 2,
    "learner": {"neurons": 72, "learning_rate": 1e-5, "decision_noise": 1},
    "evaluation": {"levels": 5, "trials_per_level": 20},
    "record.checkpoints": 2,
    "phases": [{"trials": 600}, {"trials": 600, "task": {"directions": [-30, 30]}}],
}
TARGETS = {"schedule.target_accuracy": [0.6, 0.7, 0.8, 0.9, 0.97]}
TABLE = {"level": np.linspace(0.1, 2, 60), "correct": np.arange(60) % 4 > 0}


def run(seed):
    return lg.run(lg.preset("lawgold2009").replace(TRANSFER | {"seed": seed}))


def predictable(seed):
    small = {"trials": 60, "replicates": 2, "learner.neurons": 600, "record.checkpoints": 3}
    return lg.run(small | {"seed": seed, "record.trials": False})


def scan(seed):
    phases = [{"schedule": {"kind": "fixed", "level": 5}}, {}]
    base = {"learner": "gradient", "trials": 500, "replicates": 6, "phases": phases}
    axes = TARGETS | {"learner.noise": ["gaussian", "laplace"]}
    return lg.scan(base | {"seed": seed, "record.checkpoints": 2}, axes, workers=1)


def roving(seed):
    conditions = [{"name": "z", "task.prior": 0.7}, {"name": "a", "task.directions": [-180, 0]}]
    phases = [{}, {"conditions": conditions, "interventions": [lg.Lesion(share=0.5)]}]
    small = {"trials": 40, "replicates": 2, "learner.neurons": 200, "record.checkpoints": 1}
    return lg.Experiment(**small, phases=phases, seed=seed)


def interleaved(seed):
    return lg.run(roving(seed))


def interleaved_targets(seed):
    axes = {"phases.1.conditions.a.schedule.target_accuracy": [0.6, 0.8, 0.95]}
    return lg.scan(roving(seed), axes, workers=1)


def targets(seed):
    base = {"trials": 60, "replicates": 2, "learner.neurons": 600, "record.checkpoints": 2}
    return lg.scan(base | {"seed": seed}, TARGETS, workers=1)


def replayed(seed):
    base = lg.Experiment(learner="gradient", schedule=lg.Replay(file="levels.csv"), seed=seed)
    base = base.replace({"trials": 60, "replicates": 3, "record.checkpoints": 4})
    return lg.scan(base, {"learner.initial_precision": [0.2, 1, 5]}, workers=1)


def spiking(seed):
    learner = lg.Spiking(neurons=60, decision_bound=2, record_trials=[1, 2, 3], record_neurons=30)
    short = {"task": {"duration": 0.05}, "evaluation": {"levels": 2, "trials_per_level": 2}}
    return lg.run(lg.Experiment(trials=3, learner=learner, replicates=2, seed=seed, **short))


def analysis(name, **options):
    def made(seed):
        return getattr(lg, name)(run(seed), **options)

    made.__name__ = name
    return made


def optima(result):
    found = lg.optimum(result, "target_accuracy").to_frame()
    return np.sort(found[["error_rate", "interval_low", "value"]].to_numpy(float), 0)


def deviances(result):
    return lg.match(result, TABLE).table.sort_values("initial_precision").to_numpy(float)


def rows(result):
    return np.sort(summary_table(result).precision)


plot, baselines = lg.plot, lg.plot.baselines
CASES = [
    (scan, [optima, rows]),
    (replayed, [deviances]),
]
SLOW_CASES = [
    (run, [run_summary, rows, lambda result: lg.learning_curves(result, block=200).to_dict()]),
    (run, [lambda result: lg.learning_curves(result, source="tests").to_dict()]),
    (run, [plot.summary, plot.levels, plot.accuracy, plot.precision, plot.psychometric]),
    (run, [plot.weights, plot.weight_profile, plot.threshold_curve, plot.neurometric_thresholds]),
    (interleaved, [run_summary, rows, plot.summary]),
    (interleaved_targets, [optima, plot.scan]),
    (predictable, [plot.summary]),
    (scan, [plot.scan, baselines.noise_shapes]),
    (targets, [plot.summary, baselines.figure_2, baselines.figure_4]),
    (spiking, [plot.spikes_summary, plot.raster, plot.firing_rate, plot.chronometric]),
    (analysis("learning_curves", block=100, lapse_block=100, pool=False), [plot.summary]),
    (analysis("weight_map", at="all"), [plot.weight_map, plot.weight_profile]),
    (analysis("optimal_readout"), [plot.weight_profile]),
    (analysis("neurometric_thresholds"), [plot.summary]),
    (
        analysis("choice_probability", at="all", trials=50),
        [plot.summary, plot.choice_probability_curve],
    ),
    (analysis("specificity", rotations=[-20, 20], at="all"), [plot.summary]),
]


def dimensions(result):
    return [dim for dim in result.dims if not dim.startswith("state_")]


def rearranged(result):
    yield "transposed", result.transpose(*reversed(list(result.dims)))
    for dim in dimensions(result):
        yield f"{dim} rolled", result.roll({dim: 1}, roll_coords=True)


def parts(result):
    for dim in dimensions(result):
        yield f"one {dim}", result.isel({dim: -1})
        yield f"later {dim}", result.isel({dim: slice(1, None)})
        yield f"mean over {dim}", result.mean(dim, keep_attrs=True)
    yield "one variable", result[[next(iter(result.data_vars))]]


def corrupted(result, other):
    for dim in dimensions(result):
        yield f"no {dim}", result.isel({dim: []})
    yield "repeated", result.isel(replicate=[0, 0, 1])
    yield "averaged", result.mean("replicate", keep_attrs=True)
    options = {"data_vars": "all", "coords": "different", "compat": "equals", "join": "outer"}
    for dim in "replicate", "new":
        yield f"joined along {dim}", xr.concat([result, other], dim, **options)
    if "origin" in result:
        halves = [result.isel(replicate=[0]), other.isel(replicate=slice(1, None))]
        yield "joined from halves", xr.concat(halves, "replicate", **options)


def answer(function, result):
    """What a function gives, in a form that can be compared; None if it refuses."""
    try:
        given = function(result)
    except lg.InputError:
        return None
    if not isinstance(given, Figure):
        return repr(given)
    drawn = [line.get_xydata().ravel() for ax in given.axes for line in ax.lines]
    drawn += [patch.get_path().vertices.ravel() for ax in given.axes for patch in ax.patches]
    return np.sort(np.concatenate(drawn).astype(float))


def same(one, other):
    if isinstance(one, str):
        return one == other
    return one.shape == other.shape and np.allclose(one, other, equal_nan=True)


@pytest.mark.parametrize(
    ("make", "functions"),
    [*CASES, *(pytest.param(*case, marks=pytest.mark.slow) for case in SLOW_CASES)],
)
def test_an_edited_result_gives_the_same_answer_or_is_refused(
    make, functions, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    np.savetxt("levels.csv", TABLE["level"], header="level", comments="")
    result, other, faults = make(0), make(1), []
    for number, function in enumerate(functions):
        right = answer(function, result)
        assert right is not None
        for name, edited in [*rearranged(result), *parts(result), *corrupted(result, other)]:
            try:
                given = answer(function, edited)
            except Exception as error:
                faults.append((number, name, repr(error)))
                continue
            if name.endswith(("transposed", "rolled")):
                wrong = not same(given, right) if given is not None else name != "neuron rolled"
            else:
                wrong = given is not None and name.startswith(("no ", "rep", "aver", "joined"))
            if wrong:
                faults.append((number, name, "wrong"))
    assert not faults, "\n".join(map(str, faults))


def test_control_characters_reach_neither_an_svg_nor_the_terminal(tmp_path):
    base = {"name": "a\x1b[31m", "learner": "gradient", "trials": 20, "replicates": 5}
    grid = lg.scan(base, {"schedule": {"b\x1b": {"gain": 0.1}, "c": {"gain": 0.2}}}, workers=1)
    for result, text in (grid, r"b\x1b"), (grid.isel(schedule=0), r"a\x1b[31m"):
        path = lg.plot.save(lg.plot.summary(result), tmp_path / "figure.svg")
        assert text in "".join(ElementTree.parse(path).getroot().itertext())
    assert "\x1b" not in str(lg.optimum(grid))
