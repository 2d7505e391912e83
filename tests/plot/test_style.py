import pytest

from lawgold.plot.style import log_axis, make_room, panel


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
