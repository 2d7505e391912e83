"""The parameters of the spiking learner."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from lawgold._support.errors import InputError
from lawgold._support.text import normal_key
from lawgold.learners.mt.parameters import MT, PopulationLearner
from lawgold.parameters.base import field
from lawgold.parameters.kinds import Source

MAX_SPIKES = 100_000_000  # in one trial, whose spikes are all held at once


@dataclass(frozen=True)
class NeuronModel:
    """Your own neurons. The arguments are those of Brian2's `NeuronGroup`, and `initial`.

    The equations can read `rate` (the rate at which the built-in neuron would fire on this
    trial), `elapsed` (the time since the trial began) and the population's parameters, such as
    `preferred_direction`. Each trial starts with every variable at 0, and then runs the
    statements in `initial`.

    Brian2 turns equations into code, so they run only if they were given to this class in Python.
    """

    equations: Any
    threshold: str
    reset: str = ""
    refractory: Any = ""
    initial: str = ""
    method: str = "euler"
    namespace: Any = ()

    made: ClassVar[set["NeuronModel"]] = set()

    def __post_init__(self) -> None:
        if not self.threshold:
            raise InputError("a NeuronModel needs a threshold, such as 'v > 1', or it cannot fire.")
        for name, value in dict(self.namespace).items():
            if isinstance(value, list | tuple) or getattr(value, "shape", None) or callable(value):
                raise InputError(f"{name} in a NeuronModel's namespace should be a single number.")
        constants = sorted((name, _text(value)) for name, value in dict(self.namespace).items())
        vars(self).update({k: _text(v) for k, v in vars(self).items()}, namespace=tuple(constants))
        self.made.add(self)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"namespace": dict(self.namespace)}


def _text(value: Any) -> str:
    """Text, Brian2's `Equations` or a number with or without units, as Brian2 would read it."""
    if hasattr(value, "in_best_unit"):
        return value.in_best_unit(precision=15, python_code=True)
    if hasattr(value, "ordered"):  # their own `str` has units that Brian2 cannot read back
        return "\n".join(map(_equation_text, value.ordered))
    return "" if value is None or value is False else str(value)


def _equation_text(one: Any) -> str:
    from brian2 import get_unit  # whoever made the equation has loaded it

    left = f"d{one.varname}/dt" if one.type == "differential equation" else one.varname
    unit = repr(get_unit(one.dim)).replace("radian", "1")
    unit = unit if one.var_type == "float" else one.var_type
    right = f" = {one.expr.code}" if one.expr else ""
    return f"{left}{right} : {unit}" + f" ({', '.join(one.flags)})" * bool(one.flags)


class Spiking(PopulationLearner):
    """The MT neurons as spike trains in Brian2, which a decision unit sums through synapses."""

    implementation: ClassVar[str] = "lawgold.learners.spiking.learner:SpikingLearners"
    compiled: ClassVar[bool] = False
    slow_test: ClassVar[bool] = True
    adjustable: ClassVar[tuple[str, ...]] = (*PopulationLearner.adjustable, "decision_bound")
    unsupported: ClassVar[tuple[str, ...]] = (
        "correlation",
        "multiplicative_noise",
        "pooling_exponent",
        "subtract_baseline",
    )
    defaults: ClassVar[dict[str, Any]] = {
        "trials": 500,
        "evaluation": {"trials_per_level": 50},
        "record": {"checkpoints": 0},
    }

    kind: Literal["spiking"] = "spiking"
    time_step: float = field(0.001, "Brian2's time step, seconds.", ge=1e-5)
    decision_bound: float = field(
        0.0, "The size of the decision variable that ends a trial. 0 is no bound.", ge=0, le=1e9
    )
    record_trials: tuple[int, ...] = field(
        (), "Training trials, counted from 1, whose spikes and decision variable are kept."
    )
    record_neurons: int | tuple[int, ...] = field(
        200, "Neurons whose spikes are kept: how many, or a list of their indices from 0."
    )
    model: Any = field(None, "Your own neurons, as a `NeuronModel`. From Python only.")

    def __init__(self, /, **values: Any) -> None:
        values = {normal_key(key): value for key, value in values.items()}
        for name in self.unsupported:
            off = MT.model_fields[name].default
            if (value := values.pop(name, off)) != off:
                raise InputError(
                    f"learner.{name} is {value!r}, but only the learner mt supports that. For the "
                    f"spiking learner, set learner.{name}={off:g}."
                )
        super().__init__(**values)

    @field_validator("record_trials", "record_neurons")
    @classmethod
    def _in_order(cls, chosen: Any) -> Any:
        return chosen if isinstance(chosen, int) else tuple(sorted(set(chosen)))

    @field_validator("model")
    @classmethod
    def _known(cls, model: Any) -> Any:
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

    def check(self, experiment: Any) -> None:
        if experiment.evaluation.method == "expected":
            raise InputError(
                "evaluation.method is expected, but the accuracy of spiking neurons is known only "
                "by simulating trials. Use evaluation.method=auto."
            )

    def check_duration(self, duration: float) -> None:
        if self.cells is None:  # a table's are checked once it is read
            rate = self.baseline[1] + self.preferred_gain[1]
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

    def source(self, seed: int) -> Source | None:
        if isinstance(self.model, Mapping):
            raise InputError(
                "learner.model comes from a file, and equations in files are never run. Make the "
                "same lg.NeuronModel(...) in Python, and run it from there."
            )
        if self.cells is None and self.model is None:
            return None
        return Source("lawgold.learners.spiking.learner:load", (self.cells, self.model))

    def to_dict(self) -> dict[str, Any]:
        own = {"model": self.model.to_dict()} if isinstance(self.model, NeuronModel) else {}
        return super().to_dict() | own

    @property
    def recorded_neurons(self) -> list[int]:
        if not isinstance(self.record_neurons, int):
            return list(self.record_neurons)
        count = min(self.record_neurons, self.neurons)
        return [k * self.neurons // count for k in range(count)]

    def recording_shape(self, experiment: Any) -> tuple[int, int, int]:
        """Trials, neurons and steps. The first phase sets the steps, so that a run can go on."""
        kept = self.record_trials if experiment.record.trials else ()
        trials = sum(trial <= experiment.total_trials for trial in kept)
        return trials, len(self.recorded_neurons), self.steps(experiment.stages[0].task.duration)

    def coordinates(self, experiment: Any) -> dict[str, Any]:
        trials, _, steps = self.recording_shape(experiment)
        if not trials:
            return {}
        labels = {
            "recorded_trial": list(self.record_trials[:trials]),
            "recorded_neuron": self.recorded_neurons,
            "time": [round(step * self.time_step, 12) for step in range(steps)],
        }
        return {name: (name, values) for name, values in labels.items()}

    def recorded_bytes(self, experiment: Any) -> float:
        trials, neurons, steps = self.recording_shape(experiment)
        return 9 * experiment.total_trials + trials * (neurons + 8) * steps

    @property
    def title(self) -> str:
        return f"{self.neurons:,} spiking MT neurons"

    @property
    def why_no_oracle(self) -> str | None:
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
