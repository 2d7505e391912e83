"""Brian2, imported on any thread and run one step at a time, leaving global state as it was."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

from lawgold._support.errors import InputError


def _import_brian() -> Any:
    """Brian2 takes over Ctrl-C, which fails off the main thread, and also errors and warnings."""
    install, thread = signal.signal, threading.get_ident()
    excepthook, showwarning = sys.excepthook, warnings.showwarning
    log = logging.getLogger("py.warnings")
    handlers = list(log.handlers)

    def unless_importing(number: Any, handler: Any) -> Any:
        return None if threading.get_ident() == thread else install(number, handler)

    signal.signal = unless_importing  # type: ignore[assignment]
    try:
        with warnings.catch_warnings():
            module = import_module("brian2")
            if warnings.showwarning is not showwarning:
                logging.captureWarnings(False)
        return module
    finally:
        signal.signal, sys.excepthook, log.handlers[:] = install, excepthook, handlers


b2 = _import_brian()
_preparing = threading.RLock()  # Brian2's preferences and parsers belong to the whole process


@contextmanager
def preparing() -> Iterator[None]:
    """Build and start networks here.

    Their code is NumPy's, whatever the user prefers elsewhere. It needs no compiler and no build
    cache, and the random numbers that it draws can be ours.
    """
    if b2.get_device() is not b2.all_devices["runtime"]:
        raise InputError(
            "the spiking learner learns between trials, which Brian2's standalone devices cannot "
            "do. Call brian2.set_device('runtime') first."
        )
    ours = {"codegen.target": "numpy", "core.default_float_dtype": np.float64}
    with _preparing:
        theirs = {name: b2.prefs[name] for name in ours}
        b2.prefs.update(ours)
        try:
            yield
        finally:
            b2.prefs.update(theirs)


def array(group: Any, name: str) -> np.ndarray:
    """The live array behind a variable, without units."""
    return group.variables[name].get_value()


class Stepper:
    """One endless `Network.run`, which waits in a greenlet before each step.

    Each call of `run` generates the code again, which takes as long as many trials.
    """

    def __init__(self, objects: list[Any], clock: Any) -> None:
        pause = b2.NetworkOperation(
            getcurrent().switch, clock=clock, when="before_start", order=-99
        )
        network = b2.Network(*objects, pause)

        def run() -> None:
            with np.errstate(all="ignore"):  # diverging equations get a message of their own
                network.run(2**39 * clock.dt, namespace={})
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
