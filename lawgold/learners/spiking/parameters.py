"""The parameters of the spiking learner."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.parameters import Outline
from lawgold.learners.spiking.model import NeuronModel
from lawgold.parameters.base import Values
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.fields import Affects, Unless, field
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold._support.variables import Labels
    from lawgold.learners.batch import LearnerBatch, Setup

MAX_SPIKES = 100_000_000  # in one trial, whose spikes are all held at once
RATE_MODEL_ONLY = ("correlation", "multiplicative_noise", "pooling_exponent", "subtract_baseline")


class Spiking(PopulationLearner):
    """The MT neurons as spike trains in Brian2, which a decision unit sums through synapses.

    A neuron fires at most once a step. A `time_step` is refused if that would take 0.5 % from the
    mean count or 2.5 % from the Fano factor of a neuron with the highest rate and Fano factor. A
    trial lasts the whole number of steps nearest to its duration. Where a table of cells gives a
    negative mean, the neuron is silent.

    Recordings span the first phase's `task.duration`; later, longer trials are recorded up to
    there. A trial in `record_trials` that training has not reached is recorded if the run is
    continued that far. A scan keeps spikes, traces and each trial's reaction time only with
    `record.trials=true`.

    In the frozen test, each trial's spikes give a chance of being right: in closed form without a
    bound, and from 256 walks of the decision noise with one. The built-in neurons' mean drift is
    known, so its sampling error is taken out too.

    A run leaves Brian2's preferences and default clock, NumPy's global generator, Ctrl-C, and the
    handling of errors and warnings as they were. It uses Brian2's NumPy target, so it needs no
    compiler and writes no build folder. Standalone devices cannot learn between trials, and are
    refused.
    """

    compiled: ClassVar[bool] = False
    variables: ClassVar[dict[str, str]] = PopulationLearner.variables | {
        "reaction_time": "time until the decision bound, or the whole trial if it timed out, s",
        "timed_out": "1 if the trial ended before the decision bound was reached, else 0",
        "test_reaction_time": "mean reaction time in the frozen test, s",
        "test_timed_out": "trials in the frozen test that ended before the decision bound",
        "spikes": "1 if the neuron fired in the step that starts at this time, else 0",
        "decision_trace": "the decision variable at the end of that step; NaN after the trial",
        "time": "time since the trial began, s",
    }
    trial_variables: ClassVar[dict[str, str]] = PopulationLearner.trial_variables | {
        "reaction_time": "float64",
        "timed_out": "int8",
    }
    defaults: ClassVar[Values] = {
        "trials": 500,
        "evaluation": {"trials_per_level": 50},
        "record": {"checkpoints": 0},
    }

    kind: Literal["spiking"] = "spiking"
    time_step: float = field(0.001, "Brian2's time step, seconds.", ge=1e-5)
    decision_bound: float = field(
        0.0,
        "The size of the decision variable that ends a trial. 0 is no bound.",
        affects=Affects.LEARNER,
        ge=0,
        le=1e9,
    )
    record_trials: tuple[int, ...] = field(
        (),
        "Training trials, counted from 1, whose spikes and decision variable are kept.",
        Unless("record.trials", False),
        affects=Affects.RECORD,
    )
    record_neurons: int | tuple[int, ...] = field(
        200,
        "Neurons whose spikes are kept: how many, or a list of their indices from 0.",
        Unless("learner.record_trials", ()),
        affects=Affects.RECORD,
    )
    model: object = field(None, "Your own neurons, as a `NeuronModel`. From Python only.")

    @field_validator("record_trials", "record_neurons")
    @classmethod
    def _in_order(cls, chosen: int | tuple[int, ...]) -> int | tuple[int, ...]:
        return chosen if isinstance(chosen, int) else tuple(sorted(set(chosen)))

    @field_validator(*RATE_MODEL_ONLY)
    @classmethod
    def _off(cls, value: float, info: ValidationInfo) -> float:
        off = cls.model_fields[str(info.field_name)].default
        if value != off:
            raise ValueError(f"only the learner mt supports that. For spikes, set it to {off:g}")
        return value

    @field_validator("model")
    @classmethod
    def _known(cls, model: object) -> object:
        """A model read from a file stays inert text, unless Python has made the same one."""
        if model is None or isinstance(model, NeuronModel):
            return model
        if not isinstance(model, Mapping) or set(model) != {f.name for f in fields(NeuronModel)}:
            raise ValueError("it should be a lg.NeuronModel(...), which only Python can give")
        return next((m for m in [*NeuronModel.made] if m.to_dict() == model), model)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.time_step > 0.1:
            raise ValueError(
                f"learner.time_step is {self.time_step:g}, but it is in seconds, and at most 0.1. "
                f"Did you mean {self.time_step / 1000:g}?"
            )
        if self.cells is None:
            check_fano_factor("learner.fano_factor", self.fano_factor[0])
        if self.record_trials and self.record_trials[0] < 1:
            raise ValueError("learner.record_trials counts trials from 1.")
        chosen = self.recorded_neurons
        if not chosen or chosen[0] < 0 or chosen[-1] >= self.neurons:
            raise ValueError(
                "learner.record_neurons should be a positive number of neurons, or a list of "
                f"indices from 0 to {self.neurons - 1}."
            )
        return self

    def check_design(self, task: Task, feedback: Feedback) -> None:
        super().check_design(task, feedback)
        if self.cells is None:  # a table's are checked once it is read
            rate = self.baseline[1] + self.preferred_gain[1]
            for duration in task.durations:
                self.check_trial(duration, rate, self.fano_factor[1])

    def check_trial(self, duration: float, rate: float, fano_factor: float) -> None:
        """Refuse a trial that has no room for the spikes of the fastest, most variable neuron."""
        mean = rate * duration
        if self.neurons * mean > MAX_SPIKES:
            raise InputError(
                f"a trial could have {self.neurons * mean:,.0f} spikes, but the limit is "
                f"{MAX_SPIKES:,}. Lower learner.neurons, the rates or task.duration."
            )
        if _counts_fit(mean, fano_factor, self.steps(duration)):
            return
        finer = (digit * 10.0**-power for power in range(2, 6) for digit in (5, 2, 1))
        step = next((s for s in finer if _counts_fit(mean, fano_factor, round(duration / s))), 0)
        raise InputError(
            f"learner.time_step is {self.time_step:g} s, which is too coarse: a neuron fires at "
            f"most once a step, so at {rate:.4g} spikes/s with a Fano factor of {fano_factor:.3g}, "
            f"its counts in {duration:g} s would be cut short. "
            + (f"Use {step:g} or less." if step else "Use longer trials or a lower Fano factor.")
        )

    def steps(self, duration: float) -> int:
        return round(duration / self.time_step)

    def prepare(self, inputs: Inputs, seed: int) -> None:
        if isinstance(self.model, Mapping):
            raise InputError(
                "learner.model comes from a file, and equations in files are never run. Make the "
                "same lg.NeuronModel(...) in Python, and run it from there."
            )
        if self.cells or self.model:  # otherwise Brian2 need not be imported here
            from lawgold.learners.spiking.learner import try_out

            try_out(self, inputs)

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.spiking.learner import SpikingBatch

        return SpikingBatch(specs, setup)

    @property
    def recorded_neurons(self) -> list[int]:
        if not isinstance(self.record_neurons, int):
            return list(self.record_neurons)
        count = min(self.record_neurons, self.neurons)
        return [k * self.neurons // count for k in range(count)]

    def recording_shape(self, outline: Outline) -> tuple[int, int, int]:
        """Trials, neurons and steps. The first phase sets the steps, so that a run can go on."""
        kept = self.record_trials if outline.record.trials else ()
        trials = sum(trial <= outline.trials for trial in kept)
        return trials, len(self.recorded_neurons), self.steps(max(outline.tasks[0].durations))

    def labels(self, outline: Outline) -> "Labels":
        trials, _, steps = self.recording_shape(outline)
        if not trials:
            return super().labels(outline)
        own: dict[str, Sequence[float]] = {
            "recorded_trial": list(self.record_trials[:trials]),
            "recorded_neuron": self.recorded_neurons,
            "neuron": range(self.neurons),  # what recorded_neuron refers to, however it is sorted
            "time": [round(step * self.time_step, 12) for step in range(steps)],
        }
        return super().labels(outline) | {name: (name, values) for name, values in own.items()}

    def kept_bytes(self, outline: Outline) -> float:
        trials, neurons, steps = self.recording_shape(outline)
        return super().kept_bytes(outline) + trials * (neurons + 8) * steps

    @property
    def title(self) -> str:
        return f"{self.neurons:,} spiking MT neurons{self.with_rule}"

    def why_no_oracle(self, choices: int) -> str | None:
        return "the accuracy of spiking neurons is known only by simulating trials"


def check_fano_factor(name: str, lowest: float) -> None:
    if lowest < 1:
        raise InputError(
            f"{name} goes down to {lowest:g}, but the spiking learner cannot make counts more "
            "regular than a Poisson process, whose Fano factor is 1. The learner mt can."
        )


@lru_cache(maxsize=4096)
def _counts_fit(mean: float, fano_factor: float, steps: int) -> bool:
    """Whether capping a count at `steps` keeps its mean to 0.5 % and its Fano factor to 2.5 %."""
    if steps == 0 or mean == 0 or steps > mean + 10 * (math.sqrt(fano_factor * mean) + fano_factor):
        return steps > 0
    # Counts are negative binomial, and each probability follows from the one before.
    excess = max(fano_factor - 1, 1e-9)
    log_chance = -mean * math.log1p(excess) / excess
    short = squares = 0.0  # the moments of steps − count
    for count in range(steps):
        short += math.exp(log_chance) * (steps - count)
        squares += math.exp(log_chance) * (steps - count) ** 2
        log_chance += math.log((mean + count * excess) / ((count + 1) * (1 + excess)))
    capped = steps - short
    return capped > 0.995 * mean and squares - short**2 > 0.975 * fano_factor * capped
