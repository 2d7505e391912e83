"""Standardised decision noise, as functions of the signal-to-noise ratio u = βΔ ≥ 0."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol, TypeAlias

import numpy as np
from scipy import special

from lawgold._support.errors import InputError, nearest
from lawgold._support.noise_shapes import NOISES, checked_choices, parse_noise
from lawgold._support.roots import boundary

Values: TypeAlias = float | np.ndarray
Curve: TypeAlias = Callable[[Values], np.ndarray]


class SciPyDistribution(Protocol):
    def cdf(self, x: Values, /) -> np.ndarray: ...
    def logpdf(self, x: Values, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Distribution:
    """Noise with distribution F and density p. For two choices it is symmetric about 0."""

    name: str
    tail: Curve  # F(−u), the error rate
    signal: Curve  # the u that gives an error rate
    log_density: Curve
    known_optimum: float | None = None
    choices: int = 2

    @property
    def guessing(self) -> float:
        """The error rate without a signal."""
        return 1 - 1 / self.choices

    def density(self, u: Values) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):
            return np.exp(self.log_density(u))

    def gain(self, error_rate: Values) -> np.ndarray:
        """K = u·p(u), through logarithms because p underflows long before K does."""
        with np.errstate(all="ignore"):
            u = self.signal(error_rate)
            return np.where((u == 0) | np.isinf(u), 0, np.exp(np.log(u) + self.log_density(u)))[()]

    @cached_property
    def optimum(self) -> float:
        """The u at which u·p(u) is greatest."""
        if self.known_optimum is not None:
            return self.known_optimum
        # Search all error rates first: the gain may have several peaks, or none.
        error_rates = special.expit(np.linspace(14, -24, 600)) * self.guessing
        gains = np.nan_to_num(self.gain(error_rates), posinf=np.inf)
        peak = gains.argmax()
        if not gains[peak] > max(gains[0], gains[-1]) * (1 + 1e-9):
            edge = self.guessing if gains[0] > gains[-1] else 0
            raise InputError(
                f"{self.name} noise has no optimal error rate: "
                f"the gain keeps rising as the error rate nears {edge:g}."
            )

        def rising(u: np.ndarray) -> np.ndarray:
            above, below = u * np.exp(1e-6), u * np.exp(-1e-6)
            return self.log_density(above) - self.log_density(below) > -2e-6

        return float(boundary(rising, *self.signal(error_rates[[peak - 1, peak + 1]])))


Noise: TypeAlias = str | SciPyDistribution | Distribution

_NAMED = {
    named.name: named
    for named in (
        Distribution(
            "gaussian",
            tail=lambda u: special.ndtr(-u),
            signal=lambda rate: abs(special.ndtri(rate)),
            log_density=lambda u: -(u**2 + np.log(2 * np.pi)) / 2,
            known_optimum=1.0,
        ),
        Distribution(
            "laplace",
            tail=lambda u: np.exp(-u) / 2,
            signal=lambda rate: abs(np.log(2 * rate)),
            log_density=lambda u: -u - np.log(2),
            known_optimum=1.0,
        ),
        Distribution(
            "cauchy",
            tail=lambda u: np.arctan2(1, u) / np.pi,
            signal=lambda rate: np.sin(np.pi * (0.5 - rate)) / np.sin(np.pi * rate),
            log_density=lambda u: -2 * np.log(np.hypot(1, u)) - np.log(np.pi),
            known_optimum=1.0,
        ),
        Distribution(
            "logistic",
            tail=lambda u: special.expit(-u),
            signal=lambda rate: abs(special.logit(rate)),
            log_density=lambda u: special.log_expit(u) + special.log_expit(-u),
            known_optimum=float(boundary(lambda u: u * np.tanh(u / 2) < 1, 1, 2)),
        ),
    )
}


def distribution(noise: Noise, choices: int = 2) -> Distribution:
    """The distribution that a name, a text such as "t(3)" or a SciPy object stands for.

    With two choices that is the noise of the one decision variable. With more it is that of each
    accumulator, and what is returned is the distribution that decides among them.
    """
    if isinstance(noise, str):
        noise = _from_text(noise)
    elif not isinstance(noise, Distribution):
        noise = _from_scipy(noise)
    if (choices := checked_choices(choices)) in (2, noise.choices):
        return noise

    from lawgold._numerics.accumulators import among

    return among(noise, choices)


@lru_cache(maxsize=64)
def _from_text(noise: str) -> Distribution:
    name, arguments = parse_noise(noise)
    if arguments is None:
        return _NAMED[name]

    from scipy import stats

    families = {key: it for key, it in vars(stats).items() if isinstance(it, stats.rv_continuous)}
    if name not in families:
        hint = nearest(name, families)
        hint = f" {hint}" if hint.endswith("?") else ""  # the whole list would fill the screen
        raise InputError(f"scipy.stats has no continuous distribution {name!r}.{hint}")
    try:
        frozen = families[name](*arguments)
    except TypeError:
        form = ", ".join(filter(None, [families[name].shapes, "loc", "scale"]))
        raise InputError(
            f"noise {noise!r} does not fit {name}({form}); only loc and scale may be left out."
        ) from None
    return _from_scipy(frozen)


def _name_of(noise: object) -> str:
    if not (hasattr(noise, "dist") and hasattr(noise, "args") and hasattr(noise, "kwds")):
        return str(getattr(noise, "name", noise))
    arguments = [*map(str, noise.args), *(f"{key}={it}" for key, it in noise.kwds.items())]
    return f"{noise.dist.name}({', '.join(it.removesuffix('.0') for it in arguments)})"


def _from_scipy(noise: SciPyDistribution) -> Distribution:
    name = _name_of(noise)
    quantile = getattr(noise, "ppf", None) or getattr(noise, "icdf", None)  # SciPy has two styles
    if quantile is None or not hasattr(noise, "logpdf"):
        raise InputError(
            f"noise is {name}, but it must be a continuous SciPy distribution "
            f"or one of {', '.join(NOISES)}."
        )
    try:
        with np.errstate(all="ignore"):
            quartile = quantile(0.25)
    except TypeError:
        raise InputError(f"noise {name} needs its parameters, as in scipy.stats.t(3).") from None
    if np.ndim(quartile) or not np.isfinite(quartile):
        raise InputError(f"noise {name} must have one valid value for each of its parameters.")
    rates = np.array([0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.45, 0.5])
    if not np.allclose(1 - noise.cdf(-quantile(rates)), rates, rtol=1e-5, atol=0):
        raise InputError(
            f"noise {name} must be continuous and symmetric about 0; "
            f"its quartiles are {quartile:.4g}, {quantile(0.5):.4g} and {quantile(0.75):.4g}."
        )
    return Distribution(name, lambda u: noise.cdf(-u), lambda it: abs(quantile(it)), noise.logpdf)
