"""What the theory accepts. Nothing here loads NumPy, so the command line refuses at once."""

from lawgold._support.checks import checked
from lawgold._support.errors import InputError

LARGEST = 1e50  # products of the numbers then stay finite


def check_number(name: str, value: float, choices: int = 2) -> None:
    """Refuse a value that the quantity of this name cannot take."""
    guessing = max(1 - 1 / choices, (choices - 1) / choices)  # however it was rounded
    accuracy = value / 100 if value > 1 else value
    if name == "error_rate" and guessing < accuracy <= 1:
        raise InputError(
            f"error_rate is {value:g}, but with {choices:,} choices it is a proportion between 0 "
            f"and {guessing:g}. Did you mean {1 - accuracy:g}?"
        )
    limits = {"error_rate": {"ge": 0, "le": guessing}, "within": {"gt": 0.0, "lt": 1.0}}
    checked(name, float(value), float, **limits.get(name, {"ge": 0, "le": LARGEST}))


def check_positive(name: str, value: float) -> None:
    checked(name, float(value), float, gt=0, le=LARGEST)
