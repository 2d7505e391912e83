"""A user's own spiking neurons, as text that a result can hold."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, ClassVar

from lawgold._support.errors import InputError
from lawgold.parameters.base import Values

if TYPE_CHECKING:
    from brian2 import Equations, Quantity
    from brian2.equations.equations import SingleEquation


@dataclass(frozen=True)
class NeuronModel:
    """Your own neurons. The arguments are those of Brian2's `NeuronGroup`, and `initial`.

    The equations can read `rate` (the rate at which the built-in neuron would fire on this trial,
    with its gamma variability unless `fano_factor = [1, 1]`), `elapsed` (the time since the trial
    began; Brian2's `t` runs on between trials, and is refused), `preferred_direction`,
    `fano_factor`, and in Hz `baseline`, `preferred_gain` and `null_gain`. `xi`, `rand()`, `randn()`
    and `poisson()` follow the experiment's seed. The counts' mean and Fano factor are whatever the
    equations make them.

    Brian2 turns equations into code, so they run only if they were given to this class in Python.

    Args:
        equations: The neurons' equations.
        threshold: The condition on which one fires.
        reset: The statements that follow a spike.
        refractory: The refractory period or condition.
        initial: The statements that start each trial, after every variable is set to 0.
        method: Brian2's method of integration.
        namespace: Constants, each a single number with or without units.
    """

    equations: "str | Equations"
    threshold: str
    reset: str = ""
    refractory: "str | Quantity" = ""
    initial: str = ""
    method: str = "euler"
    namespace: Mapping[str, object] | Iterable[tuple[str, object]] = ()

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

    def to_dict(self) -> Values:
        """The model as a result holds it.

        Returns:
            Each argument, as text.
        """
        return asdict(self) | {"namespace": dict(self.namespace)}


def _text(value: object) -> str:
    """Text, Brian2's `Equations` or a number with or without units, as Brian2 would read it."""
    if hasattr(value, "in_best_unit"):
        return value.in_best_unit(precision=15, python_code=True)
    if hasattr(value, "ordered"):  # their own `str` has units that Brian2 cannot read back
        return "\n".join(map(_equation_text, value.ordered))
    return "" if value is None or value is False else str(value)


def _equation_text(one: "SingleEquation") -> str:
    from brian2 import get_unit  # whoever made the equation has loaded it

    left = f"d{one.varname}/dt" if one.type == "differential equation" else one.varname
    unit = repr(get_unit(one.dim)).replace("radian", "1")
    unit = unit if one.var_type == "float" else one.var_type
    right = f" = {one.expr.code}" if one.expr else ""
    flags = f" ({', '.join(one.flags)})" if one.flags else ""
    return f"{left}{right} : {unit}{flags}"
