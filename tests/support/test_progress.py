from types import SimpleNamespace

import pytest

from lawgold._support import progress


@pytest.mark.parametrize(
    ("seconds", "show", "lines"),
    [
        (0.1, True, []),
        (6, False, []),
        (6, True, ["work: 40%, 0:00:18 remaining", "work: 80%, 0:00:06 remaining"]),
    ],
)
def test_only_long_work_is_logged_and_only_now_and_then(monkeypatch, capsys, seconds, show, lines):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    with progress.ProgressBar("work", 5, show) as bar:
        for _ in range(5):
            clock.now += seconds
            bar(1)
    out, err = capsys.readouterr()
    assert (out, err.splitlines()) == ("", lines)


def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress.ProgressBar("work", 3) as bar:
        bar(1)
        bar(1)
    _, drawn, wiped, _ = capsys.readouterr().err.split("\r")
    assert drawn.startswith("█" * 20 + "░" * 10 + " work: 67%") and wiped == " " * len(drawn)
