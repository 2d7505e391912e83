"""A choice among M accumulators with independent noise, of which one has the signal u.

It errs if the largest of the other noises exceeds its own by more than u. That excess has the
density g(u) = (M − 1)·∫ p(z)·p(z + u)·F(z + u)^(M − 2) dz, and the error rate is its tail.
"""

from functools import lru_cache

import numpy as np
from scipy import special
from scipy.interpolate import make_interp_spline

from lawgold._numerics.distributions import Distribution, Values
from lawgold._support.errors import InputError
from lawgold._support.roots import boundary

RAREST, WIDEST = 1e-30, 1e100  # noise is cut off at this tail, or at this many quartiles
FEWEST_KNOTS, LONGEST_STEP = 600, 0.04  # of the table, along log(1 + u/quartile)
NODES, NODES_PER_STEP = 160, 6  # of the integrals over z, and over u
TOLERANCE = 1e-4  # of the error rate without a signal, which is known


@lru_cache(maxsize=64)
def among(noise: Distribution, choices: int) -> Distribution:
    """The distribution of the excess, interpolated from a table."""
    quartile, chance = float(noise.signal(0.25)), 1 - 1 / choices

    def place_of(u: Values) -> np.ndarray:
        return np.log1p(np.divide(u, quartile))

    with np.errstate(all="ignore"):
        farthest = 2 * noise.signal(np.float64(0))
        reach = float(np.fmin(noise.signal(RAREST), WIDEST * quartile))
        span = place_of(2 * reach)
        knots = np.linspace(0, span, max(FEWEST_KNOTS, int(span / LONGEST_STEP)), endpoint=False)
        logs = _log_density(noise, choices, quartile * np.expm1(knots), reach)
        knots, logs = knots[np.isfinite(logs)], logs[np.isfinite(logs)]
        log_densities = make_interp_spline(knots, logs, k=5)
        places, weights = _nodes(knots[:-1], knots[1:], NODES_PER_STEP)
        steps = quartile * np.sum(weights * np.exp(log_densities(places) + places), 1)
    tails = steps[::-1].cumsum()[::-1]
    if not abs(tails[0] - chance) < TOLERANCE:
        raise InputError(
            f"{noise.name} noise cannot be integrated over {choices:,} choices: its density "
            "changes too abruptly, or its tails are too long."
        )
    knots, tails = knots[:-1][tails > 0], tails[tails > 0]
    log_tails, end = make_interp_spline(knots, np.log(tails / tails[0]), k=5), knots[-1]

    def log_density(u: Values) -> np.ndarray:
        place = place_of(u)
        return np.where(place < end, log_densities(place.clip(0, end)), -np.inf)[()]

    def tail(u: Values) -> np.ndarray:
        place = place_of(u)
        return chance * np.exp(log_tails(place.clip(0, end)).clip(max=0)) * (place < end)

    def signal(error_rate: Values) -> np.ndarray:
        wanted = np.log(np.divide(error_rate, chance))
        place = boundary(lambda it: log_tails(it) > wanted, np.zeros_like(wanted), end)
        u = np.where(wanted < 0, quartile * np.expm1(place), 0)
        return np.where(wanted > -np.inf, u, farthest)[()]

    return Distribution(noise.name, tail, signal, log_density, choices=choices)


def _log_density(noise: Distribution, choices: int, u: np.ndarray, reach: float) -> np.ndarray:
    """The integrand has peaks, and perhaps corners, at z = 0 and z = −u.

    So it is taken in four parts, each by the distance `near` from the nearer of those two.
    """
    quartile, u = noise.signal(0.25), u[:, None]
    outwards = 1, np.zeros_like(u), np.maximum(reach - u, 0)
    inwards = -1, np.maximum(u - reach, 0), u / 2
    terms = []
    for sign, start, stop in outwards, inwards:
        places, weights = _nodes(np.log1p(start / quartile), np.log1p(stop / quartile), NODES)
        near = quartile * np.expm1(places)
        far = u + sign * near
        both = np.log(quartile * weights) + places + noise.log_density(near)
        both += noise.log_density(far)
        for rival in far, -sign * near:  # z + u
            above = noise.tail(abs(rival))
            log_below = np.where(rival > 0, np.log1p(-above), np.log(above))
            terms.append(np.where(weights > 0, both + (choices - 2) * log_below, -np.inf))
    return np.log(choices - 1) + special.logsumexp(np.hstack(terms), axis=1)


def _nodes(start: np.ndarray, stop: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Legendre nodes and weights, with a row for each interval."""
    nodes, weights = special.roots_legendre(count)
    start, half = start.reshape(-1, 1), (stop - start).reshape(-1, 1) / 2
    return start + half * (nodes + 1), half * weights
