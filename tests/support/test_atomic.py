import os

import pytest
from matplotlib.figure import Figure

import lawgold as lg

pytestmark = pytest.mark.skipif(os.name != "posix", reason="links and modes are POSIX's")


def test_a_save_goes_through_a_link_and_keeps_the_mode(tmp_path):
    stairs, link = lg.Staircase(), tmp_path / "link.json"
    real = stairs.save(tmp_path / "subjects" / "real.json")
    real.chmod(0o640)
    link.symlink_to(real)
    stairs.next()
    stairs.update(True)
    stairs.save(link)
    assert link.is_symlink() and len(lg.Staircase.load(real).levels) == 1
    assert real.stat().st_mode & 0o777 == 0o640


def test_what_is_not_a_file_is_never_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.png")
    with pytest.raises(lg.InputError, match="not a file"):
        lg.plot.save(Figure(), pipe)
    assert pipe.is_fifo()


def test_a_figure_without_an_ending_is_a_png(tmp_path):
    path = lg.plot.save(Figure(figsize=(1, 1)), tmp_path / "figure")
    assert path.name == "figure.png" and path.read_bytes().startswith(b"\x89PNG")
    with pytest.raises(lg.InputError, match="figure's format"):
        lg.plot.save(Figure(), tmp_path / "figure.docx")
