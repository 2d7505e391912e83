"""What can be done to a learner at the start of a phase: the tables `[[interventions]]`."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from lawgold.parameters.fields import Unless, field, required
from lawgold.parameters.kinds import Kind


class Intervention(Kind):
    """A change to a `share` of the neurons, among all or among those that prefer a `direction`."""

    table: ClassVar[str] = "interventions"
    kinds: ClassVar[dict[str, type["Intervention"]]] = {}
    default_kind: ClassVar[str] = ""
    offered: ClassVar[bool] = False
    lasts: ClassVar[bool] = True  # beyond its own phase

    direction: float | None = field(
        None, "Only neurons that prefer this direction, degrees.", ge=-360, le=360
    )
    within: float | None = field(
        None, "How far from it they may be, degrees. By default 15.", ge=0, le=180
    )
    share: float = field(1.0, "The share of those neurons that it reaches.", ge=0, le=1)
    choose: Literal["random", "most-sensitive", "least-sensitive"] = field(
        "random",
        "Which they are. Sensitivity is to a neuron's own preferred and null motion.",
        Unless("interventions.share", 1),
    )

    @model_validator(mode="after")
    def _heeded(self) -> Self:
        if self.within is not None and self.direction is None:
            raise ValueError("interventions.within would have no effect. It needs a direction.")
        return self

    @property
    def reach(self) -> float:
        """In degrees, on each side of `direction`."""
        if self.direction is None:
            return 180
        return 15 if self.within is None else self.within

    @property
    def reaches_all(self) -> bool:
        return self.share == 1 and self.reach == 180

    @property
    def label(self) -> str:
        """
        >>> Lesion(share=0.5, direction=90).label
        'lesion of 50% of the neurons within 15° of 90°'
        """
        which = "the neurons"
        if self.share < 1:
            rank = "" if self.choose == "random" else f"the {self.choose.replace('-', ' ')} "
            which = f"{rank}{100 * self.share:g}% of {which}"
        if self.direction is not None:
            which += f" within {self.reach:g}° of {self.direction:g}°"
        own = [
            f"{k} {v:g}"
            for k, v in self
            if k not in (*Intervention.model_fields, "kind") and v is not None
        ]
        return f"{self.kind} of {which}" + (f" ({', '.join(own)})" if own else "")


class Lesion(Intervention):
    """Silences neurons for good."""

    kind: Literal["lesion"] = "lesion"

    @model_validator(mode="after")
    def _spares_some(self) -> Self:
        if self.reaches_all:
            raise ValueError("this lesion would silence every neuron. Give a share or a direction.")
        return self


class Microstimulation(Intervention):
    """Adds a rate to neurons, in the training and the frozen tests of this phase alone."""

    lasts: ClassVar[bool] = False

    kind: Literal["microstimulation"] = "microstimulation"
    rate: float = required("What is added, spikes/s.", ge=0, le=10_000)


class Retuning(Intervention):
    """Changes neurons' tuning for good."""

    kind: Literal["retuning"] = "retuning"
    tuning_width: float | None = field(None, "Their new width, degrees.", ge=0.01, le=10_000)
    gain: float | None = field(None, "A factor on both of their gains.", ge=0, le=100)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.tuning_width is None and self.gain is None:
            raise ValueError("a retuning needs a tuning_width, a gain, or both.")
        return self


class Forgetting(Intervention):
    """Mixes the weights with fresh noise, and leaves their norm as it was."""

    kind: Literal["forgetting"] = "forgetting"
    amount: float = required("The noise's share of the squared weights.", ge=0, le=1)
