"""A saved run, as learners that can be brought back."""

from typing import NoReturn

import numpy as np
import xarray as xr

from lawgold._numerics.noise import Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.variables import Variable, Variables, joined
from lawgold.experiment import fingerprint
from lawgold.experiment.continuing import check_saves_state
from lawgold.learners.mt.rules.record import MEMORY
from lawgold.results.description import checksums, experiment_of
from lawgold.results.labels import labels_of
from lawgold.results.selections import as_run
from lawgold.simulation.training import make_learners

# State that format 1 had no use for, which starts as zeros in the shape of another variable.
NEW_STATE = {
    "state_learner_residual": "state_learner_weights",
    "state_schedule_heading": "state_schedule_streak",
    "state_schedule_reversals": "state_schedule_streak",
}
# Likewise what came with the rules, in format 3.
RULE_STATE = {
    "state_learner_memory": np.zeros(MEMORY),
    "state_learner_memory_of": np.zeros(1, int),
    "state_learner_mean_choice": np.zeros(1),
}


class _Held(dict[str, Variable]):
    def __missing__(self, name: str) -> NoReturn:
        raise InputError(f"this needs the whole run, but its variable {name} has been dropped.")


class SavedRun:
    def __init__(self, result: xr.Dataset) -> None:
        self.experiment = experiment_of(result)
        if "state_noise_trials" not in result:
            raise InputError(
                "this result holds no trained learner. A run with record.state=true does."
            )
        check_saves_state(self.experiment.learner)
        self.result = as_run(result)
        sizes = {dim: len(labels) for dim, labels in labels_of(self.experiment).values()}
        if "weights" in result:
            sizes["neuron"] = self.experiment.learner.size
        if self._is_format_1:
            sizes.pop("signed_level", None)
        for dim, size in sizes.items():
            if self.result.sizes.get(dim) != size:
                raise InputError(f"this needs the whole run, but it is a selection along {dim}.")
        if names := self.experiment.condition_names:  # they may have been sorted
            self.result = self.result.sel(condition=list(names))
        self.replicates: list[int] = self.result.replicate.values.tolist()
        now = checksums(self.result)
        self.edited = now != np.asarray(self.result.get("state_checksum", now))

    @property
    def _is_format_1(self) -> bool:
        return bool(self.result.attrs["format_version"] == 1)

    def departures(self) -> list[object]:
        """What sets these learners off from those that their experiment gives, if anything does."""
        if self.edited.any() or self.replicates != list(range(self.experiment.replicates or 1)):
            return [self.replicates, checksums(self.result).tolist()]
        own = self.result.attrs["fingerprint"]  # it may itself have gone on from such learners
        return [] if self._is_format_1 or own == fingerprint(self.experiment) else [own]

    def variables(self, replicate: int) -> Variables:
        """One replicate, as `train` returned it. `replicate` is its label."""
        row = self.replicates.index(replicate)
        variables = _Held(
            (str(name), Variable(tuple(map(str, array.dims[1:])), array.values[row : row + 1]))
            for name, array in self.result.data_vars.items()
            if array.dims[:1] == ("replicate",)
        )
        if self.result.attrs["format_version"] < 3:
            variables.update({name: Variable((), zeros) for name, zeros in RULE_STATE.items()})
        if self._is_format_1:
            for name, like in NEW_STATE.items():
                if like in variables:
                    variables[name] = Variable((), np.zeros_like(variables[like].values))
        elif not self.edited[row]:  # the state has them in full, and may itself have been edited
            variables.pop("weights", None)
        return variables

    def history(self, replicate: int, inputs: Inputs) -> Variables:
        """`variables`, as they would be if this release had made them."""
        variables = self.variables(replicate)
        if self.result.attrs["format_version"] < 3 and "correct" in variables:
            variables["reward"] = Variable(("trial",), variables["correct"].values.astype(float))
        if self._is_format_1 and self.experiment.learner.psychometric:
            variables.update(self._tested_again(variables, replicate, inputs))
        return variables

    def _tested_again(self, saved: Variables, replicate: int, inputs: Inputs) -> Variables:
        """Format 1 took thresholds from the logistic regression, and did not keep sides apart.

        Its checkpoints are tested again if their weights were kept. Otherwise these are unknown.
        """
        experiment, tests = self.experiment, []
        seeds = Seeds(experiment.seed, replicate)
        for k, phase in enumerate(self.result.checkpoint_phase.values):
            then = _Held(saved)
            if "weights_curve" in saved:
                then["weights"] = Variable(("neuron",), saved["weights_curve"].values[:, k])
            with make_learners([experiment], seeds, inputs) as learners:
                learners.restore(then)
                learners.begin([experiment.stages[phase].learner], experiment.stages[phase].scene)
                tests.append(learners.test(experiment.evaluation, seeds, 0))
        curves = {}
        for name in ("threshold", "pse", "sensitivity", "p_plus"):
            dims = "checkpoint", *tests[0][name].dims
            curve = joined([Variable(dims, test[name].values[:, None]) for test in tests])
            if "weights_curve" not in saved:
                curve.values[:, :-1] = np.nan
            curves[f"{name}_curve"] = curve
        return curves
