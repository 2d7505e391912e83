"""What the theory accepts. Nothing here loads NumPy, so the command line refuses at once."""

from lawgold._support.checks import checked
from lawgold._support.errors import InputError

LARGEST = 1e50  # products of the numbers then stay finite
LIMITS: dict[str, dict[str, float]] = {
    "error_rate": {"ge": 0, "le": 0.5},
    "within": {"gt": 0, "lt": 1},
}


def check_number(name: str, value: float) -> None:
    """Refuse a value that the quantity of this name cannot take."""
    accuracy = value / 100 if value > 1 else value
    if name == "error_rate" and 0.5 < accuracy <= 1:
        raise InputError(
            f"error_rate is {value:g}, but it is a proportion between 0 and 0.5. "
            f"Did you mean {1 - accuracy:g}?"
        )
    checked(name, float(value), float, **LIMITS.get(name, {"ge": 0, "le": LARGEST}))


def check_positive(name: str, value: float) -> None:
    checked(name, float(value), float, gt=0, le=LARGEST)
