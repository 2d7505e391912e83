import platform
import subprocess
import sys

import pytest

import lawgold as lg
from lawgold._support import lock


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "TOUCH_SECONDS", 0.01)
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0)
    return tmp_path / "lock"


def test_a_living_holder_keeps_it_until_it_lets_go(path):
    first, second = lock.Lock(path), lock.Lock(path)
    first.acquire()
    with pytest.raises(lg.InputError, match="another lawgold is working"):
        second.acquire()
    first.release()
    second.acquire()
    second.release()
    assert not path.exists()


def test_a_process_killed_on_this_machine_is_not_waited_for(path, monkeypatch):
    ended = subprocess.Popen([sys.executable, "-S", "-c", ""])
    ended.wait()
    path.write_text(f"{ended.pid} token {platform.node()}")
    monkeypatch.delattr(lock, "POLL_SECONDS")
    (mine := lock.Lock(path)).acquire()
    mine.release()


@pytest.mark.parametrize("left", ["1 token another-node", ""])
def test_a_lock_left_by_another_node_is_taken_over_once_it_lies_still(path, monkeypatch, left):
    monkeypatch.setattr(lock, "ABANDONED_SECONDS", 0.1)
    path.write_text(left)
    (mine := lock.Lock(path)).acquire()
    mine.confirm()
    mine.release()


def test_a_holder_that_was_taken_over_neither_writes_nor_unlocks(path):
    (mine := lock.Lock(path)).acquire()
    path.write_text("1 token another-node")
    with pytest.raises(lg.InputError, match="took it over"):
        mine.confirm()
    mine.release()
    assert path.exists()
