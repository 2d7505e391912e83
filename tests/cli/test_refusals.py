"""Bad input ends with status 2 and one clear message, before any heavy library is loaded."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import lawgold
from lawgold.cli import COMMANDS

HELP = ["--help", "--version", *(f"{name} --help" for name in COMMANDS)]
FILES = {
    "broken.toml": b"trials = 500\n[schedule]\ntarget_accuracy = 0,85\n",
    "misplaced.toml": b"[schedule]\ngain = 0.2\nseed = 5\n",
    "single.toml": b"[phases]\ntrials = 5\n",
    "phases.toml": b"[[phases]]\ntrials = 5\n[[phases]]\ntrials = 6\n",
    "empty.toml": b"\n",
    "wide.toml": "trials = 5".encode("utf-16"),
}
SETTINGS = {
    "learner.nuerons=5": "Did you mean neurons?",
    "nuerons=5": "Did you mean learner.neurons?",
    "target_accuracy=0.8": "Did you mean schedule.target_accuracy?",
    "schedule.target=0.8": "Did you mean target_accuracy?",
    "learner.duration=2": "Did you mean task.duration?",
    "shedule.window=3": "Did you mean schedule?",
    "self=3": "self is not a parameter",
    "learner.kind=mtt": "Did you mean mt?",
    "schedule.target_accuracy=85": "is 85, but it is a proportion between 0 and 1. "
    "Did you mean 0.85?",
    "schedule.target_accuracy=0,85": "without commas",
    "schedule.start_level=51.2": "Did you mean 0.512?",
    "name=caf\udce9": "not UTF-8",
    "schedule.start_level=1": "must be below 1, as 0.999 is",
    "schedule.min_level=0.6 schedule.max_level=0.5": "must be below max_level",
    "schedule=fixed schedule.level=51.2": "Did you mean 0.512?",
    "schedule=fixed schedule.level=-0.1": "cannot be negative",
    "schedule=constant-stimuli schedule.levels=3.2,51.2": "Did you mean 0.512?",
    "schedule=constant-stimuli schedule.levels=[]": "should not be empty",
    "schedule=up-down schedule.target_accuracy=0.8": "belongs to the schedule running-average",
    "schedule=ramp schedule.end_level=0": "must be above 0",
    "schedule=replay": "schedule.file is needed",
    "schedule=replay schedule.file=absent.csv": "cannot read",
    "schedule=replay schedule.file=~no-such-user/a.csv": "cannot read",
    "schedule=oracle learner.neurons=5": "cannot drive",
    "trials=0": "trials is 0",
    "trials=-5": "trials is -5",
    "trials=1.5": "whole number",
    "trials=true": "cannot be true",
    "trials": "KEY=VALUE",
    "seed=1e30": "too large",
    "replicates=0": "replicates is 0",
    "learner.neurons=0": "learner.neurons is 0",
    "learner.learning_rate=nan": "finite",
    "learner.learning_rate=-1e-7": "learner.learning_rate is -1e-07",
    "learner.decision_noise=inf": "finite",
    "learner.baseline=20,0": "range [low, high]",
    "task=3": "should be a table",
    "task.duration=0": "task.duration is 0",
    "task.directions=1": "from 2 to 360 directions",
    "task.directions=0,360": "same direction",
    "record.trials=levl": "'level'",
    "phases.0.trials=3": "there are no [[phases]]",
    "phases=[{trails=3}]": "in phases.0, trails is not a parameter. Did you mean trials?",
    "phases=[{learner={neurons=3}}]": "learner.neurons cannot change",
    "learner.neurons=1e7 replicates=1e6": "GB of memory",
}
CASES = {
    **{"run --set " + text.replace(" ", " --set "): said for text, said in SETTINGS.items()},
    "run broken.toml": "(at line 3, column 20): target_accuracy = 0,85",
    "run misplaced.toml": "above the first [table]",
    "run single.toml": "[[phases]]",
    "run empty.toml": "empty.toml is empty",
    "run --set learner=own --set learner.rate=1": "files never import code",
    "run wide.toml": "not UTF-8",
    "run phases.toml --set trials=9": "no effect, because every phase sets its own",
    "run absent.toml": "cannot read absent.toml",
    "run wilson2019": "Did you mean --preset wilson2019?",
    "run --preset wilson": "Did you mean wilson2019?",
    "run --out broken.toml/below": "cannot write to broken.toml/below",
    "plot absent.nc": "absent.nc does not exist",
    "analyse absent.nc": "absent.nc does not exist",
    "export absent.nc": "absent.nc does not exist",
    "fit absent.csv": "absent.csv does not exist",
    "scan --over trials=5,5": "repeats the value 5",
    "predict --set learner=mlp": "not of mlp",
    "reproduce wilson": "there is no recipe wilson",
    "reproduce wilson2019-fig4 --set trials=0": "trials is 0",
    "theory --noise laplase": "Did you mean laplace?",
}
SCRIPT = """
import contextlib, io, json, sys
from lawgold.cli import main
heavy = "numpy scipy numba pandas xarray matplotlib sklearn brian2 netCDF4".split()
for arguments in json.load(sys.stdin):
    with contextlib.redirect_stderr(io.StringIO()) as err:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            try:
                main(arguments)
            except SystemExit as stop:
                status = stop.code
    print(json.dumps([status, out.getvalue(), err.getvalue(), [*{*heavy} & {*sys.modules}]]))
"""


def in_new_process(lines, folder, first=""):
    root = str(Path(lawgold.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {root!r}); {first}{SCRIPT}"],
        input=json.dumps([shlex.split(line) for line in lines]),
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(lines, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    for name, contents in FILES.items():
        (folder / name).write_bytes(contents)
    found = in_new_process([*HELP, *CASES], folder)
    assert {path.name for path in folder.iterdir()} == set(FILES)  # nothing was written
    return found


@pytest.mark.parametrize("line", CASES)
def test_refusal(answers, line):
    status, out, err, loaded = answers[line]
    assert CASES[line] in err
    assert (status, out, loaded) == (2, "", [])
    assert err.startswith("error: ") and err.count("\n") == 1


@pytest.mark.parametrize("line", HELP)
def test_help_loads_no_heavy_library(answers, line):
    status, out, _, loaded = answers[line]
    assert (status, loaded) == (0, []) and "lawgold" in out


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_a_memory_cap_counts_as_the_limit(tmp_path):
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))"
    ((status, _, err, loaded),) = in_new_process(["run --set trials=5e7"], tmp_path, cap).values()
    assert (status, loaded) == (2, [])
    assert "there are 1.0 GB" in err and "record.trials=false" in err
