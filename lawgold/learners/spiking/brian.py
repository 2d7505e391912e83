"""Brian2, imported on any thread and run one step at a time, leaving global state as it was."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import numpy as np
from greenlet import getcurrent, greenlet

from lawgold._support.errors import InputError

ENDLESS = 2**39  # steps; Brian2 allows a run up to 2**40
BEFORE_ALL = -99  # an order within a slot of the schedule


@contextmanager
def _keeping_handlers() -> Iterator[None]:
    """Brian2 takes over Ctrl-C, which fails off the main thread, and also errors and warnings."""
    install, thread = signal.signal, threading.get_ident()
    excepthook, showwarning = sys.excepthook, warnings.showwarning
    log = logging.getLogger("py.warnings")
    handlers = list(log.handlers)

    def unless_importing(number: int, handler: Callable[[int, FrameType | None], object]) -> object:
        return None if threading.get_ident() == thread else install(number, handler)

    signal.signal = unless_importing  # type: ignore[assignment]
    try:
        with warnings.catch_warnings():
            yield
            if warnings.showwarning is not showwarning:
                logging.captureWarnings(False)
    finally:
        signal.signal, sys.excepthook, log.handlers[:] = install, excepthook, handlers


with _keeping_handlers():
    import brian2 as b2

_preparing = threading.RLock()  # Brian2's preferences and parsers belong to the whole process


@contextmanager
def preparing() -> Iterator[None]:
    """Build and start networks here.

    They follow Brian2's defaults, whatever the user prefers elsewhere. Their code is NumPy's, which
    needs no compiler and no build cache, and the random numbers that it draws can be ours.
    """
    if b2.get_device() is not b2.all_devices["runtime"]:
        raise InputError(
            "the spiking learner learns between trials, which Brian2's standalone devices cannot "
            "do. Call brian2.set_device('runtime') first."
        )
    ours = _default_preferences() | {"codegen.target": "numpy"}
    with _preparing:
        theirs = {name: b2.prefs[name] for name in ours}
        b2.prefs.update(ours)
        try:
            yield
        finally:
            b2.prefs.update(theirs)


def _default_preferences() -> dict[str, object]:
    return {
        f"{section}.{name}": preference.default
        for section, (preferences, _) in b2.prefs.pref_register.items()
        for name, preference in preferences.items()
        if section != "logging"
    }


def array(group: b2.Group, name: str) -> np.ndarray:
    """The live array behind a variable, without units."""
    return group.variables[name].get_value()


class Stepper:
    """One endless `Network.run`, which waits in a greenlet before each step.

    Each call of `run` generates the code again, which takes as long as many trials.
    """

    def __init__(self, objects: list[b2.BrianObject], clock: b2.Clock) -> None:
        pause = b2.NetworkOperation(
            getcurrent().switch, clock=clock, when="before_start", order=BEFORE_ALL
        )
        network = b2.Network(*objects, pause)

        def run() -> None:
            with np.errstate(all="ignore"):  # diverging equations get a message of their own
                network.run(ENDLESS * clock.dt, namespace={})
            raise KeyboardInterrupt  # where the user imported Brian2, Ctrl-C ends a run quietly

        self.running = greenlet(run)
        self.step = self.running.switch
        try:
            self.step()
        except Exception:
            for member in network.sorted_objects:
                member._network = network.id  # or Brian2 warns that each was never used
            raise

    def close(self) -> None:
        self.running.throw()
        b2.Network._globally_running = False
