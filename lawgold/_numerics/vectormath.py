"""Single-precision exp, log, sine and cosine, written so that loops over them vectorise.

Numba calls the C library for these one value at a time. The series here are accurate to a few
units in the last place of a float32.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numba.core import types
from numba.extending import overload
from numpy import float32 as f32

from lawgold._numerics.compiled import INLINE_OPTIONS, inline

Real = TypeVar("Real", float, f32)

LN2 = math.log(2)
SHORT_LN2 = 0.693359375  # it has so few bits that its multiples are exact
MOST_EXPONENT = 87  # beyond it, e**x is not a normal float32
MANTISSA_BITS, EXPONENT_BIAS = 23, 127
ROOT_HALF_BITS = 0x3F3504F3  # √½ as a float32


def exp(x: Real) -> Real:
    """e**x. In a kernel a float32 takes the series, and is clipped to ±87."""
    return np.exp(x)


@overload(exp, jit_options=INLINE_OPTIONS, strict=False)
def _exp(x: types.Type) -> Callable[..., float | f32]:
    def series(x: f32) -> f32:
        x = min(max(x, f32(-MOST_EXPONENT)), f32(MOST_EXPONENT))
        k = np.rint(x * f32(1 / LN2))
        r = x - k * f32(SHORT_LN2) - k * f32(LN2 - SHORT_LN2)
        p = f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720))
        p = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * p)))
        return p * np.int32((np.int32(k) + EXPONENT_BIAS) << MANTISSA_BITS).view(f32)

    return series if x == types.float32 else lambda x: math.exp(x)


@inline
def sigmoid(x: Real) -> Real:
    return f32(1) / (f32(1) + exp(-x))  # type: ignore[return-value]


@inline
def log(x: f32) -> f32:
    """The natural logarithm of a positive, normal float32."""
    bits = f32(x).view(np.int32)
    # x = m·2**k, with m between √½ and √2.
    k = np.int32(np.int32(bits - ROOT_HALF_BITS) >> MANTISSA_BITS)
    m = np.int32(bits - (k << MANTISSA_BITS)).view(f32)
    s = (m - f32(1)) / (m + f32(1))
    q = s * s
    p = f32(2) + q * (f32(2 / 3) + q * (f32(2 / 5) + q * f32(2 / 7)))
    return s * p + f32(k) * f32(LN2)


@inline
def sincos(x: f32) -> tuple[f32, f32]:
    """Sine and cosine for |x| ≤ π/2."""
    q = x * x
    s = f32(-1 / 5040) + q * (f32(1 / 362880) + q * f32(-1 / 39916800))
    s = x + x * q * (f32(-1 / 6) + q * (f32(1 / 120) + q * s))
    c = f32(1 / 40320) + q * (f32(-1 / 3628800) + q * f32(1 / 479001600))
    c = f32(1) + q * (f32(-1 / 2) + q * (f32(1 / 24) + q * (f32(-1 / 720) + q * c)))
    return s, c


@inline
def normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))
