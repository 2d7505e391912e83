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
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with progress.ProgressBar("work", 5, show) as bar:
        for _ in range(5):
            clock.now += seconds
            bar(1)
    out, err = capsys.readouterr()
    assert (out, err.splitlines()) == ("", lines)
