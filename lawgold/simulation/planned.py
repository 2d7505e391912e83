"""A run that has been checked, before any heavy library is loaded."""

from typing import TYPE_CHECKING

from lawgold.experiment.continuing import planned
from lawgold.experiment.experiment import Described
from lawgold.experiment.identity import fingerprint, settings
from lawgold.experiment.memory import check_run_memory
from lawgold.results.folder import Work

if TYPE_CHECKING:
    import xarray as xr

    from lawgold.simulation.saved import SavedRun


class PlannedRun:
    """`experiment` is the whole of it, with the phases of any `saved` run that it goes on from."""

    def __init__(self, given: Described, start: "xr.Dataset | None", workers: int | None) -> None:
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
        check_run_memory(self.experiment, workers)

    @property
    def work(self) -> Work:
        """The fingerprint decides. The rest is there to name a difference."""
        labels = {"name": self.experiment.label, "replicates": self.experiment.replicates}
        return Work.of(
            "run", settings(self.experiment) | labels | {"fingerprint": self.fingerprint}
        )
