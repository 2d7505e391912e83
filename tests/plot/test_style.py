import matplotlib as mpl
import pytest

from lawgold.plot.style import DPI, STYLE, letter_panels, log_axis, make_room, panel, panels, save


@pytest.mark.parametrize("limits", [(0.98, 1.9), (2.5, 4.5), (0.3, 6), (0.01, 100)])
def test_a_logarithmic_axis_always_has_two_numbers_to_read(limits):
    _, ax = panel(None)
    log_axis(ax, "y")
    ax.set_ylim(limits)
    labels = [t for t in ax.get_yticklabels(which="both") if t.get_text()]
    assert sum(limits[0] <= t.get_position()[1] <= limits[1] for t in labels) >= 2


def test_room_for_a_legend_is_a_share_of_the_panel():
    _, ax = panel(None)
    ax.set(yscale="log", ylim=(1, 1000))
    make_room(ax, 0.25)
    assert ax.get_ylim() == pytest.approx((1, 10_000))


@pytest.mark.parametrize("largest", [3, 3e9])  # the second puts "1e9" where a title would be
def test_the_shortcuts_in_drawing_change_no_pixel_and_leave_the_figure_as_it_was(tmp_path, largest):
    with mpl.rc_context(STYLE):
        (quick, (ax,)), (plain, (other,)) = panels(), panels()
        for axes in ax, other:
            axes.plot([0, largest])
        letter_panels([ax])
        other.set_title(ax.get_title("left"))
        plain.savefig(tmp_path / "plain.png", dpi=DPI)
    before = quick.dpi, quick.get_layout_engine()
    saved = save(quick, tmp_path / "new" / "quick.png")
    assert saved.read_bytes() == (tmp_path / "plain.png").read_bytes()
    assert (quick.dpi, quick.get_layout_engine()) == before
