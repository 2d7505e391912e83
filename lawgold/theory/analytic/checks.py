"""What the theory accepts. Nothing here loads NumPy, so the command line refuses at once."""

import math

from lawgold._support.errors import InputError

LARGEST = 1e50  # products of the numbers then stay finite


def check_number(name: str, value: float) -> None:
    """Refuse a value that the quantity of this name cannot take."""
    if name == "error_rate" and not 0 <= value <= 0.5:
        share = value / 100 if value > 1 else value
        likely = min(share, 1 - share)  # a percentage, an accuracy, or both
        hint = f" Did you mean {likely:g}?" if likely >= 0 else ""
        raise InputError(
            f"error_rate is {value:g}, but it is a proportion between 0 and 0.5.{hint}"
        )
    if name == "within" and not 0 < value < 1:
        hint = f" Did you mean {value / 100:g}?" if 1 <= value < 100 else ""
        raise InputError(f"within is {value:g}, but it is a proportion between 0 and 1.{hint}")
    if not 0 <= value < math.inf:
        raise InputError(f"{name} is {value:g}, but it must be finite and not negative.")
    if value > LARGEST:
        raise InputError(f"{name} is {value:g}, but it can be at most {LARGEST:g}.")


def check_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name} is {value:g}, but it must be finite and above 0.")
    check_number(name, value)
