"""The names of the shapes that decision noise can have, and the choices that it is among."""

import re

from lawgold._support.checks import checked
from lawgold._support.errors import InputError, nearest

NOISES = ("gaussian", "laplace", "cauchy", "logistic")
MOST_CHOICES = 100_000


def checked_choices(choices: object) -> int:
    return checked("choices", choices, int, ge=2, le=MOST_CHOICES)


def parse_noise(text: str) -> tuple[str, list[float] | None]:
    """One of `NOISES`, or a SciPy distribution's name with its arguments.

    >>> parse_noise("Normal"), parse_noise("t(3)")
    (('gaussian', None), ('t', [3.0]))
    """
    text = text.strip().lower()
    if call := re.fullmatch(r"([a-z]\w*)\s*\((.*)\)", text):
        try:
            return call[1], [float(word) for word in call[2].split(",") if word.strip()]
        except ValueError:
            raise InputError(f"noise {text!r} must have plain numbers, as in 't(3)'.") from None
    name = "gaussian" if text == "normal" else text
    if name not in NOISES:
        raise InputError(
            f"unknown noise {text!r}. {nearest(text, NOISES)} "
            "A SciPy distribution takes brackets, as in 't(3)' or 'hypsecant()'."
        )
    return name, None
