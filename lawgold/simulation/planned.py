"""A run that has been checked, before any heavy library is loaded."""

from typing import TYPE_CHECKING

from lawgold._support.digest import digest
from lawgold.experiment.continuing import planned
from lawgold.experiment.experiment import Described
from lawgold.experiment.identity import fingerprint, settings
from lawgold.experiment.memory import check_run_memory
from lawgold.results.folder import Work

if TYPE_CHECKING:
    import numpy as np
    import xarray as xr
    from numpy.typing import ArrayLike

    from lawgold.simulation.saved import SavedRun


class PlannedRun:
    """`experiment` is the whole of it, with the phases of any `saved` run that it goes on from."""

    def __init__(
        self,
        given: Described,
        start: "xr.Dataset | None",
        workers: int | None,
        weights: "ArrayLike | None" = None,
    ) -> None:
        self.workers = workers
        self.saved: SavedRun | None = None
        if start is None:
            self.experiment = planned(given)
            self.fingerprint = fingerprint(self.experiment)
        else:
            from lawgold.simulation import saved

            self.saved = saved.SavedRun(start)
            self.experiment = planned(given, self.saved.experiment)
            self.fingerprint = fingerprint(self.experiment, *self.saved.departures())
        self.weights: np.ndarray | None = None
        if weights is not None:
            from lawgold.simulation.weights import given_weights

            self.weights = given_weights(weights, self.experiment, self.saved)
            self.fingerprint = fingerprint(self.experiment, self.fingerprint, digest(self.weights))
        check_run_memory(self.experiment, workers)

    @property
    def work(self) -> Work:
        """The fingerprint decides. The rest is there to name a difference."""
        labels = {"name": self.experiment.label, "replicates": self.experiment.replicates}
        return Work.of(
            "run", settings(self.experiment) | labels | {"fingerprint": self.fingerprint}
        )
