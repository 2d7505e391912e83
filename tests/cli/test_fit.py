import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import lawgold as lg

COUNTS = [(0.032, 11), (0.064, 13), (0.128, 15), (0.256, 18), (0.512, 20)]


@pytest.fixture
def table(cli):
    rows = [
        (who, level, int(trial < hits))
        for who in ("=1+1", "$a^$")
        for trial in range(20)
        for level, hits in COUNTS
    ]
    pd.DataFrame([*rows, ("", None, 1)], columns=["who", "coh", "correct"]).to_csv("t.csv")
    return "t.csv"


def test_json_is_one_object_or_a_list_and_writes_nothing(cli, table):
    one = json.loads(cli("fit", table, "--json").out)
    assert one == lg.fit(table).to_dict()
    assert (round(one["slope"], 4), one["lapse"], one["skipped"]) == (9.1146, 0, 1)
    options = "--by", "who", "--curve", "Weibull", "--lapse", "free", "--json"
    many = json.loads(cli("fit", table, *options).out)
    assert [fit["group"] for fit in many] == [{"who": "=1+1"}, {"who": "$a^$"}]
    assert many[0]["shape"] == lg.fit(table, by="who", curve="weibull", lapse="free")[0].shape
    assert list(Path().iterdir()) == [Path(table)]


def test_the_report_and_its_files(cli, table):
    done = cli("fit", table)
    assert done.status == 0
    assert all(text in done.out for text in ("level = coh", "1 row without coh (202)", "9.1146"))
    (folder,) = Path("runs").iterdir()
    assert sorted(path.name for path in folder.glob("f*")) == ["fit.csv", "fit.json", "fit.png"]


def test_labels_stay_text(cli, table):
    done = cli("fit", table, "--by", "who", "--block", 35, "--out", "o", "--format", "svg")
    assert "who =1+1, trials 71–100" in done.out
    assert list(pd.read_csv("o/fit.csv").who.unique()) == ["'=1+1", "$a^$"]
    assert ">who $a^$<" in Path("o/fit.svg").read_text(encoding="utf-8")


def test_control_characters_reach_neither_the_terminal_nor_a_figure(cli):
    rows = "".join(f"\x1b[2J{day},{x},{k},20\n" for day in "12" for x, k in COUNTS)
    Path("t.csv").write_text(f"day\x1b,coh\x1b,hits,n\n{rows}")
    done = cli("fit", "t.csv", "--by", "1", "--out", "o", "--format", "svg")
    refused = cli("fit", "t.csv", "--level", "1")
    assert "\\x1b[2J1" in done.out and "\\x1b[2J1" in refused.err
    assert "\x1b" not in done.out + refused.err + Path("o/fit.svg").read_text(encoding="utf-8")


def test_several_files_are_pooled_or_fitted_apart(cli, table):
    Path("u.csv").write_text(Path(table).read_text())
    assert json.loads(cli("fit", table, "u.csv", "--json").out)["trials"] == 400
    apart = cli("fit", table, "u.csv", "--by", "file", "--keep", "who = =1+1", "--json")
    assert [(fit["group"], fit["trials"]) for fit in json.loads(apart.out)] == [
        ({"file": "t"}, 100),
        ({"file": "u"}, 100),
    ]


def test_nothing_different_is_overwritten_unasked(cli, table):
    line = "fit", table, "--out", "o", "--format", "svg"
    Path("o").mkdir()
    Path("o/fit.svg").write_text("mine")
    assert cli(*line).status == 2
    assert [path.read_text() for path in Path("o").iterdir()] == ["mine"]
    assert cli(*line, "--overwrite").status == cli(*line).status == 0
    assert "--overwrite" in cli(*line, "--curve", "weibull").err
    assert "slope" in json.loads(Path("o/fit.json").read_text())
    Path(table).replace("o/fit.csv")
    assert "the table itself" in cli("fit", "o/fit.csv", "--out", "o", "--overwrite").err


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--level", "x"], "no column x"), (["--lapse", "nan"], "lapse"), (["--model", "m"], "exist")],
)
def test_bad_input(cli, table, options, message):
    done = cli("fit", table, *options)
    assert (done.status, done.out) == (2, "") and message in done.err
    assert not Path("runs").exists()


def test_a_bad_option_is_refused_before_numpy_loads():
    line = [sys.executable, "-X", "importtime", "-m", "lawgold", "fit", "t", "--accuracy", "85"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=Path(lg.__file__).parents[1])
    assert "Did you mean 0.85?" in done.stderr and "numpy" not in done.stderr
