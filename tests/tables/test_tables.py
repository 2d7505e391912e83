import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawgold._support import inputs
from lawgold._support.errors import InputError
from lawgold.tables import read_table

USUAL = {"level": "coherence coh", "correct": "correct .corr"}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def trials(source, **options):
    table = read_table(source, USUAL, **options).select("level", "correct")
    return table.proportions("level").tolist(), table.booleans("correct").tolist(), table.skipped


CLEAN = ([0.512, 0.0, 0.032], [True, False, True], 0)


@pytest.mark.parametrize(
    "text",
    [
        "coherence,correct\n0.512,1\n0,0\n0.032,1\n",
        "\ufeffcoherence,key_resp.corr,\r\n0.512,1,\r\n0,0,\r\n0.032,1,",
        "coherence,correct\r0.512,1.0\r\r0,0.0\r   \r3.2e-2,1.0\r,\r",
        "Dots, session 3;\n;\n Coherence ;CORRECT\n0,512;TRUE\n0;FALSE\n0,032;true\n;\n",
        "coh\tcorrect\n51.2%\tyes\n0\tno\n3,2 %\tYes\n",
        "Coherence (%),Correct\n51.2,1\n0,0\n3.2,1\n",
        'sep=,\ncoherence,high\n"coherence", "correct"\n"0,512", "1"\n"0", "0"\n"0,032", "1"\n',
        "coherence,correct\n0.512,1,\n0,0,\n0.032,1,\n",
        "coherence  correct\n0.512  1\n0      0\n0.032  1\n",
        'correct,note,coh,old.corr\n1,"two\nlines",0.512,\n0,,0,\n1,,０.０３２,\n',
        "coh,correct,who\n0.512,1,Jos\xe9\n0,0,\n0.032,1,\n".encode("cp1252"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(saved, text):
    assert trials(saved(text)) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("coh,correct\n0.1,1\n\n0.2,2\n", "column correct, row 4: 2 is not 1 or 0"),
        ("title\n\ncoh,correct\n0.1,1\nhigh,0\n", "column coh, row 5: high is not a finite"),
        ("coh,correct\ninf,1\n", "row 2: inf is not a finite"),
        ("coh,correct\nTRUE,1\n", "row 2: True is not a finite"),
        ("coh,correct\n0.5,1\n51.2,1\n", r"row 3: 51.2 is not a proportion. Did you mean 0.512\?"),
        ("coh,correct\n-0.5,1\n", "row 2: -0.5 is negative"),
        ("coh,correct\n5%,1\n0.5,1\n", "row 3: 0.5 has no %"),
        ("coh (%),correct\n0.5,1\n", "row 2: 0.5 may be a proportion"),
        ('coh,correct\n"1,000",1\n', "row 2: 1,000 is ambiguous"),
        ("coh;correct\n0,5;1\n1.000;1\n", "row 3: 1.000 is ambiguous"),
        ("coh,coherence,correct\n0.1,0.2,1\n", r"coh \(column 1\) and coherence \(column 2\)"),
        ("coh,correct,correct\n0.1,0,1\n", r"correct \(column 2\) and correct \(column 3\)"),
        ("coh,correct\n0,1,1\n", "row 2: there are more cells"),
        ("coh,correct\n0,1,1,0\n1,1,1,0\n", "row 2: there are more cells"),
        ("x\ncoh,correct\n0,1\n\n0,1,1,0\n", "row 5: there are more cells"),
        pytest.param("coh,correct\n" + "0,1\n" * 200 + "0,1,1,0,1", "row 202: there", id="late"),
        ('coh,correct\n0,1\n"0,1\n0,1\n', "row 3: a quotation mark"),
        ("strength,correct\n0.1,1\n", "no column for `level`.*strength, correct"),
        ("who,coh,correct\na,0.1,1\na,0.2,0\nTotal,0.3,1\n", "row 4: this row, marked Total"),
        ("coh,correct\n", "column coh has no values"),
        ("coh,correct\n0.1,\n,1\n", "no row has all of coh, correct"),
        ("\n", "is empty"),
        ("coh,correct\n0.1,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_column_and_row(saved, text, message):
    with pytest.raises(InputError, match=message):
        trials(saved(text))


def test_rows_that_lack_a_value_are_counted(saved):
    text = "coh,correct,who\n,,p1\n0.512,1,p1\n0.1,NA,p1\n0,0,\n,,\n0.032,1,p1\nn/a,1,p1\n"
    assert trials(saved(text)) == (*CLEAN[:2], 3)


def test_a_given_heading_settles_a_choice(saved):
    path = saved("coh,coherence,correct\n0.1,0.2,1\n")
    table = read_table(path, USUAL, {"level": "COH", "correct": None}).select("level", "correct")
    assert table.columns == {"level": "coh", "correct": "correct"}
    with pytest.raises(InputError, match=r"no column coherense. Did you mean coherence\?"):
        trials(path, given={"level": "coherense"})


def test_labels_stay_text(saved):
    path = saved("coh,who\n0,007\n0,7\n0,NA\n0,007 \n")
    codes, names = read_table(path, USUAL, {"by": "who"}, labels=["by"]).select("by").labels("by")
    assert (codes.tolist(), names) == ([0, 1, 2, 0], ["007", "7", "NA"])


def test_sides_counts_and_times():
    cells = {"a": [1, 0], "b": ["Right", "L"], "c": [1, 2], "t (ms)": [500, 20.5], "d": [0, -1]}
    table = read_table(cells, {role: role for role in "abcdt"}).select(*"abcdt")
    assert table.sides("a").tolist() == table.sides("b").tolist() == [1, -1]
    assert table.seconds("t").tolist() == [0.5, 0.0205]
    assert table.counts("c").tolist() == [1, 2]
    for read, role in [(table.sides, "c"), (table.sides, "d"), (table.counts, "t")]:
        with pytest.raises(InputError, match=f"column {role}"):
            read(role)


def test_a_workbook(tmp_path):
    rows = [["", ""], ["Dots", ""], ["Coh", "Correct"], [0.512, True], ["", ""], [0, False]]
    rows.append(["0.032", 1])
    path = tmp_path / "book.XLSX"

    def write(**sheets):
        with pd.ExcelWriter(path, engine="openpyxl") as book:
            for name, cells in sheets.items():
                pd.DataFrame(cells).to_excel(book, sheet_name=name, header=False, index=False)

    write(notes=[["Monkey C"]], first=rows)
    assert trials(path) == CLEAN
    write(first=rows, second=[*rows, ["high", 1]])
    assert trials(path, sheet="first") == CLEAN
    with pytest.raises(InputError, match="several sheets: first, second"):
        trials(path)
    with pytest.raises(InputError, match="row 8: high"):
        trials(path, sheet="second")


def test_a_data_frame_is_left_as_it_was():
    frame = pd.DataFrame({"coh": [0.512, 0, 0.1, 0.032], "correct": [True, False, None, True]})
    keys = frame.assign(keys=[["left"]] * 4)
    for source in (frame, frame.convert_dtypes(), frame.set_index("coh"), keys):
        before = source.copy()
        assert trials(source) == (*CLEAN[:2], 1)
        pd.testing.assert_frame_equal(source, before)


def test_files_that_cannot_be_read(saved, tmp_path, monkeypatch):
    for path, message in [
        (tmp_path / "absent.csv", "cannot read"),
        (tmp_path, "cannot read"),
        (saved("coh,correct", "text.xlsx"), "not an xlsx workbook"),
    ]:
        with pytest.raises(InputError, match=message):
            trials(path)
    monkeypatch.setattr(inputs, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        trials(saved("coh,correct\n0,1\n"))


@given(
    st.lists(st.tuples(st.integers(0, 1000), st.booleans()), min_size=1, max_size=150),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ".")]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, rows, marks):
    level, correct = np.array(rows).T
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame({"coh": level / 1000, "correct": correct == 1})
    frame.to_csv(path, sep=marks[0], decimal=marks[1])
    assert trials(path) == (frame.coh.tolist(), frame.correct.tolist(), 0)


@pytest.mark.filterwarnings("error")
def test_a_long_table_that_changes_its_ways(saved):
    rows = 2**17  # as many as pandas parses at once
    text = "coh;correct;who\n" + "0,5;1;a\n" * rows + "\n" * rows + " 0,25 ;FALSE;7\nend\n"
    table = read_table(saved(text), USUAL, {"by": "who"}, labels=["by"])
    table = table.select("level", "correct", "by")
    assert table.proportions("level").sum() == rows / 2 + 0.25
    assert (table.booleans("correct").sum(), table.skipped) == (rows, 1)
    assert table.labels("by")[1] == ["a", "7"]
    with pytest.raises(InputError, match=f"row {rows + 2}: there are more cells"):
        trials(saved("coh;correct;who\n" + "0,5;1;a\n" * rows + "0;1;a;b;c;d\n"))


@pytest.mark.parametrize("text", ["Motion coherence\n0.5\n0.25\n", "Coherence (%)\n50\n25\n"])
def test_a_single_heading_may_hold_spaces(tmp_path, text):
    (tmp_path / "levels.csv").write_text(text)
    table = read_table(tmp_path / "levels.csv", {"level": "coherence motion_coherence"})
    assert list(table.select("level").proportions("level")) == [0.5, 0.25]


def test_an_input_file_is_read_from_its_contents(tmp_path):
    text = b"coherence,correct\n0.512,1\n0,0\n0.032,1\n"
    assert trials(inputs.InputFile(tmp_path / "gone.csv", text)) == CLEAN
