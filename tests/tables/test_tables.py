"""From files to rows and columns."""

import tracemalloc
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from lawgold._support import inputs
from lawgold._support.errors import InputError
from lawgold.tables import TableOptions, read_table, read_trials

CLEAN = ([0.512, 0.0, 0.032], [1, 0, 1], 0)
TEXT = "coherence,correct\n0.512,1\n0,0\n0.032,1\n"


def trials(source, **options):
    read = read_trials(source, TableOptions(**options))
    return read.level().tolist(), read.correct().hits.tolist(), read.table.skipped


def labels(source, heading, **options):
    read = read_trials(source, TableOptions(**options), groups={"by": heading})
    codes, words = read.table.column("by").labels()
    return [words[code] for code in codes]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeffcoherence,key_resp.corr,\r\n0.512,1,\r\n0,0,\r\n0.032,1,",
        "coherence,correct\r0.512,1.0\r\r0,0.0\r   \r3.2e-2,1.0\r,\r",
        "Dots, session 3;\n;\n Coherence ;CORRECT\n0,512;TRUE\n0;FALSE\n0,032;true\n;\n",
        "coh\tcorrect\n51.2%\tyes\n0\tno\n3,2 %\tYes\n",
        "Coherence (%),Correct\n51.2,1\n0,0\n3.2,1\n",
        'sep=,\ncoherence,high\n"coherence", "correct"\n"0,512", "1"\n"0", "0"\n"0,032", "1"\n',
        "coherence,correct\n0.512,1,\n0,0,\n0.032,1,\n",
        "coherence  correct\n  0.512  1\n  0      0 \n  0.032  1\n",
        'correct,note,coh,old.corr\n1,"two\nlines",0.512,\n0,,0,\n1,,０.０３２,\n',
        "coh,correct,who\n0.512,1,Jos\xe9\n0,0,\n0.032,1,\n".encode("cp1252"),
        "# coh rt correct\n5.12e-01 0.6 1.0e+00\n0.0e+00 1 0.0e+00\n3.2e-02 0.3 1.0e+00\n",
        "# coh,correct\n0.512,1\n0,0\n0.032,1\n",
        "# coh correct\n1 0.512 1\n2 0 0\n3 0.032 1\n",
        '"coh" "correct"\n"a" 0.512 TRUE\n"b" 0 FALSE\n"c" 0.032 TRUE\n',
        "coh\tcorrect\n2\t0.512\t1\n5\t0\t0\n6\t0.032\t1\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(saved, text):
    assert trials(saved(text)) == CLEAN


@pytest.mark.parametrize(
    ("text", "message", "cure"),
    [
        ("0.512,1\n0,0\n0.032,1\n", "no headings", {"level": 1, "correct": 2}),
        ("monkey\n1 0.512 x\n0 0 x\n1 0.032 x\n", "no headings", {"level": 2, "correct": 1}),
        ("0,1\n0.512,1\n0,0\n0.032,1\n", "`header`", {"level": 0, "correct": 1, "header": 1}),
        (
            "who,motion,result\n1,0.512,correct\n1,0,error\n1,0.032,correct\n",
            "headings: who, motion, result",
            {"level": "MOTION", "correct": 3},
        ),
        (
            "coh,coherence,correct\n1,0.512,1\n1,0,0\n1,0.032,1\n",
            r"coh \(column 1\) and coherence \(column 2\)",
            {"level": "coherence"},
        ),
        (
            'coh,correct,say\n0.512,1,"go\n0,0,\n0.032,1,"go\n',
            "row 2: a quoted cell runs over 3 lines.*`multiline=false`",
            {"multiline": False},
        ),
        ('coh,correct,say\n0.512,1,\n0,0,"\n0.032,1,\n', "row 3: a quot", {"multiline": False}),
        ("coh,correct\n0.512,1,a\n0,0,b\n0.032,1,c\n", "more cells.*`header=1`", {"header": 1}),
        (TEXT.encode("utf-16"), "`encoding=utf-16`", {"encoding": "utf-16"}),
        (
            "coh (%),correct\n0.512,1\n0,0\n0.032,1\n",
            "row 2, column coh .*0.512 may be a percentage",
            {"units": "plain"},
        ),
    ],
)
def test_a_refusal_has_a_cure_that_needs_no_editing(saved, text, message, cure):
    with pytest.raises(InputError, match=message):
        trials(saved(text))
    assert trials(saved(text), **cure) == CLEAN


@pytest.mark.parametrize(
    ("row", "message", "cure"),
    [
        ("C,--,--", "row 5, column coh: -- is not a finite.*`missing=--`", {"missing": "--"}),
        ("C,-999.0,1", "-999 is beyond", {"missing": -999}),
        ("C,0.1,Timeout", "`no_response=Timeout`", {"no_response": "TIMEOUT"}),
        ("C,0.1,-1", "`no_response=-1`", {"no_response": [-1, 9]}),
        ("Total,0.3,1", "row 5: this row, marked Total.*who!=Total", {"keep": "who!=Total"}),
    ],
)
def test_a_row_that_is_no_trial_can_be_skipped(saved, row, message, cure):
    path = saved(f"who,coh,correct\nC,0.512,1\nC,0,0\nC,0.032,1\n{row}\n")
    with pytest.raises(InputError, match=message):
        trials(path)
    assert trials(path, **cure) == (*CLEAN[:2], 1)


def test_a_mark_that_may_group_thousands(saved):
    path = saved('level,correct\n"1,250",1\n500,0\n')
    with pytest.raises(InputError, match="row 2, column level: 1,250 is ambiguous"):
        trials(path)
    assert [trials(path, decimal=mark)[0][0] for mark in ".,"] == [1250, 1.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n\ncoh,correct\n0.1,1\nhigh,0\n", "row 5, column coh: high is not a finite"),
        ("coh,correct\ninf,1\n", "inf is not a finite"),
        ("coh,correct\nTRUE,1\n", "True is not a finite"),
        ("coh,correct\n5%,1\n0.5,1\n", "row 3, column coh: 0.5 has no %"),
        ("coh;correct\n0,5;1\n1.000;1\n", "row 3, column coh: 1.000 is ambiguous"),
        ("coh,correct,correct\n0.1,0,1\n", r"correct \(column 2\) and correct \(column 3\)"),
        ("coh,correct\n0,1,1\n", "row 2: there are more cells"),
        ("x\ncoh,correct\n0,1\n\n0,1,1,0\n", "row 5: there are more cells"),
        pytest.param("coh,correct\n" + "0,1\n" * 200 + "0,1,1,0,1", "row 202: there", id="late"),
        ("my level correct\n0.1 1\n", "more headings than columns"),
        ("coh,correct\n", "column coh has no values"),
        ("coh,correct\n0.1,\n,1\n", "column correct has no values"),
        ("\n", "is empty"),
    ],
)
def test_a_broken_table_is_refused_with_its_column_and_row(saved, text, message):
    with pytest.raises(InputError, match=message):
        trials(saved(text))


def test_skipped_rows_are_reported_by_reason(saved):
    text = "coh,correct,who\n,,p1\n0.512,1,p1\n0.1,NA,p1\n0,0,\n,,\ncoh,correct,who\n0.032,1,p1\n"
    assert trials(saved(text)) == (*CLEAN[:2], 3)
    assert read_trials(saved(text), TableOptions()).table.report() == (
        "Columns: level = coh, correct = correct\nRows skipped: 1 row repeating the headings (7); "
        "1 row without coh (2); 1 row without correct (4)"
    )


@pytest.mark.parametrize(
    ("keep", "kept"),
    [
        ("phase = main", [2, 3, 4]),
        ("Phase == 'Main'", [2, 3, 4]),
        ("phase != main | end", [1]),
        ("day=1.10", [3, 4]),
        ("day = 2.0", [5]),
        ("phase = main, rt < 2", [2]),
        (["rt >= 2"], [3]),
        ("rt !=", [1, 2, 3, 5]),
        ("2 = end", [5]),
    ],
)
def test_rows_are_kept_by_condition(saved, keep, kept):
    rows = "1,warm up,1.1,1\n2,main,1.1,1\n3,main,1.10,2\n4,main,1.10,NA\n5,end,2,1\n"
    read = read_trials(saved(f"level,phase,day,rt\n{rows}"), TableOptions(keep=keep))
    assert (read.level().tolist(), read.table.skipped) == (kept, 5 - len(kept))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "correct != 3"}, "column correct is never 3. It holds 1, 0"),
        ({"keep": "coherence > 2"}, "no row is left"),
        ({"keep": "coherence > __import__('os')"}, "needs one number"),
        ({"keep": "main"}, "should be like phase = main"),
        ({"level": "coherense"}, r"no column coherense. Did you mean coherence\?"),
        ({"level": 3}, "no column 3"),
        ({"levl": "x"}, "Did you mean level"),
        ({"left_code": 1}, "give both"),
        ({"left_code": "a,b", "right_code": "b"}, "b cannot be both"),
        ({"sheet": "a"}, "has no sheet"),
        ({"encoding": "rot13"}, "no text encoding"),
        ({"encoding": "utf-16"}, "not utf-16"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(saved, options, message):
    with pytest.raises(InputError, match=message):
        trials(saved(TEXT), **options)


def test_labels_stay_text(saved):
    path = saved("coh,who\n0,007\n0,7\n0,NA\n0,007 \n0,1.10\n")
    assert labels(path, "who") == ["007", "7", "NA", "007", "1.10"]
    assert labels(saved("coh,day\n0,1.1\n0,1.10\n"), "day") == ["1.1", "1.10"]


def test_labels_that_are_written_once_for_several_rows(saved):
    path = saved("who,coh\nC,0.1\n,0.2\nZ,0.1\n,0.2\n")
    with pytest.raises(InputError, match="`fill_down=who`"):
        labels(path, "who")
    assert labels(path, "who", fill_down="who") == ["C", "C", "Z", "Z"]
    assert labels(path, "who", keep="who!=") == ["C", "Z"]


def test_several_files_are_aligned_by_role(saved):
    first = saved("coherence,correct,who\n0.512,1,C\n", "mon.csv")
    second = saved("WHO;resp.corr;Coh\nZ;FALSE;0\nZ;TRUE;0,032\n", "tue.csv")
    assert trials([first, second]) == CLEAN
    assert labels([first, second], "file") == ["mon", "tue", "tue"]
    assert labels([first, second], "who", keep="file = tue") == ["Z", "Z"]
    for other, message in [
        (saved("coh,correct\n0.1,1\n0.1,7\n", "wed.csv"), "wed.csv, row 3, column correct: 7"),
        (saved("coh,result\n0.1,1\n", "thu.csv"), "thu.csv: column correct has no values"),
        (saved("coh (%),correct\n10,1\n", "fri.csv"), "could each be `level`"),
        (first, "given twice"),
    ]:
        with pytest.raises(InputError, match=message):
            trials([first, other])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook(tmp_path):
    rows = [[], ["Dots"], ["Coh", "Correct"], [0.512, True], ["", ""], [0, False], ["0.032", 1]]
    path = tmp_path / "book.XLSX"
    workbook(path, notes=[["Monkey C"]], first=rows)
    assert trials(path) == CLEAN
    workbook(path, first=rows, second=[*rows, ["high", 1]])
    assert trials(path, sheet="first") == CLEAN
    with pytest.raises(InputError, match="several sheets: first, second"):
        trials(path)
    with pytest.raises(InputError, match="row 8, column Coh: high"):
        trials(path, sheet="second")


@pytest.mark.parametrize(("style", "factor"), [("0.0%", 1), ('0.0"%"', 100), ("General", 100)])
def test_a_workbook_is_read_as_it_looks(tmp_path, style, factor):
    path, days = tmp_path / "book.xlsx", [datetime(2024, 5, 6), None, datetime(2024, 5, 7)]
    rows = [[d, x * factor, k] for d, x, k in zip(days, *CLEAN[:2], strict=True)]
    book = workbook(path, data=[["day", "coherence (%)", "correct"], *rows])
    book["data"].merge_cells("A2:A3")
    for cell in book["data"]["B"][1:]:
        cell.number_format = style
    book.save(path)
    assert trials(path) == CLEAN
    assert labels(path, "day") == ["2024-05-06", "2024-05-06", "2024-05-07"]


@pytest.mark.parametrize("stray", ["XFD1", "XFD200000"])
def test_a_far_stray_cell_takes_no_room(tmp_path, stray):
    path = tmp_path / "book.xlsx"
    book = workbook(path, data=[["coh", "correct"], *zip(*CLEAN[:2], strict=True)])
    book["data"][stray] = "x"
    book.save(path)
    tracemalloc.start()
    read, (_, peak) = trials(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert read == CLEAN and peak < 20e6


@pytest.mark.slow
def test_twenty_thousand_columns(saved):
    lines = [f"{line}{f',neuron_{i}' * 20_000}" for i, line in enumerate(TEXT.splitlines())]
    assert trials(saved("\n".join(lines))) == CLEAN


def test_matlab_files(tmp_path):
    path = tmp_path / "trials.mat"
    columns = {"coh": np.array(CLEAN[0])[:, None], "correct": np.array(CLEAN[1], bool)}
    records = np.array([*zip(*CLEAN[:2], strict=True)], [("coh", object), ("correct", object)])
    others = {"subject": "C", "seed": 3, "window": [0, 0, 800, 600], "screen": {"hz": 60}}
    for variables in (columns, {"data": columns}, {"trials": records}, {"a": {"b": columns}}):
        savemat(path, variables | others)
        assert trials(path) == CLEAN
    savemat(path, columns | {"who": np.array(["C", "C", "Zed"], object)})
    assert labels(path, "who") == ["C", "C", "Zed"]
    savemat(path, {"results": np.column_stack(CLEAN[:2])})
    assert trials(path, level=1, correct=2) == CLEAN
    savemat(path, {"mon": columns, "tue": columns})
    with pytest.raises(InputError, match="`sheet=mon`"):
        trials(path)
    assert trials(path, sheet="tue") == CLEAN


def test_a_data_frame_is_left_as_it_was():
    frame = pd.DataFrame({"coh": [0.512, 0, 0.1, 0.032], "correct": [True, False, None, True]})
    keys = frame.assign(keys=[["left"]] * 4)
    for source in (frame, frame.convert_dtypes(), frame.set_index("coh"), keys):
        before = source.copy()
        assert trials(source) == (*CLEAN[:2], 1)
        assert trials(source, fill_down="correct")[1] == [1, 0, 0, 1]
        pd.testing.assert_frame_equal(source, before)


def test_an_input_file_is_read_from_its_contents(tmp_path):
    assert trials(inputs.InputFile(tmp_path / "gone.csv", TEXT.encode())) == CLEAN


def test_files_that_cannot_be_read(saved, tmp_path, monkeypatch):
    newer = b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM"
    for path, message in [
        (tmp_path / "absent.csv", "cannot read"),
        (tmp_path, "cannot read"),
        (saved(TEXT, "text.xlsx"), "not an xlsx workbook"),
        (saved(TEXT, "text.mat"), "not a MATLAB file"),
        (saved(newer, "newer.mat"), "format 7.3.*-v7"),
    ]:
        with pytest.raises(InputError, match=message):
            trials(path)
    monkeypatch.setattr(inputs, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        trials(saved(TEXT))


@given(
    st.lists(st.tuples(st.integers(0, 1000), st.booleans()), min_size=1, max_size=150),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", ".")]),
    st.booleans(),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, rows, marks, header):
    level, correct = np.array(rows).T
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame({"coh": level / 1000, "correct": correct == 1})
    frame.to_csv(path, sep=marks[0], decimal=marks[1], header=header, index_label="row")
    options = {} if header else {"level": 2, "correct": 3}
    assert trials(path, **options) == (frame.coh.tolist(), frame.correct.tolist(), 0)


@pytest.mark.filterwarnings("error")
def test_a_long_table_that_changes_its_ways(saved):
    rows = 2**17  # as many as pandas parses at once
    path = saved("coh;correct;who\n" + "0,5;1;a\n" * rows + "\n" * rows + " 0,25 ;FALSE;7\nend\n")
    level, correct, skipped = trials(path, missing="end")
    assert (sum(level), sum(correct), skipped) == (rows / 2 + 0.25, rows, 1)
    with pytest.raises(InputError, match=f"row {rows + 2}: there are more cells"):
        trials(saved("coh;correct;who\n" + "0,5;1;a\n" * rows + "0;1;a;b;c;d\n"))


@pytest.mark.parametrize("text", ["Firing rate\n5\n2.5\n", "Rate (Hz)\n5\n2.5\n"])
def test_a_single_heading_may_hold_spaces(saved, text):
    table = read_table(saved(text), {"rate": "rate firing_rate"}).select("rate")
    assert table.numbers("rate").tolist() == [5, 2.5]
