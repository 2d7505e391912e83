"""Random numbers, which depend on the seed, the replicate and their purpose alone.

A stream is the state of one or more of NumPy's SFC64 generators, held in an array. Stepping them
here, side by side, gives NumPy's own bits in vector registers, and lets a kernel stop at any
trial with its whole state in plain arrays.
"""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from lawgold._numerics.compiled import ROW, inline, kernel
from lawgold._numerics.vectormath import log, sincos

LANES = ROW // 2  # each step of a generator makes two normal values
WARM_UP_STEPS = 12  # as in NumPy
WITHOUT_SIGN = 0x7FFFFFFF


class Purpose(IntEnum):
    """Results depend on these numbers, so they never change."""

    POPULATION = 0
    WEIGHTS = 1
    TRIALS = 2
    RESPONSES = 3
    DECISIONS = 4
    TEST_TRIALS = 5
    TEST_RESPONSES = 6
    TEST_DECISIONS = 7
    TEST_COUNTS = 8
    INTERVENTIONS = 9


class Seeds(NamedTuple):
    """The source of one replicate's random numbers."""

    seed: int
    replicate: int

    def sequence(self, purpose: int, *part: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.replicate, int(purpose), *part))

    def generator(self, purpose: int, *part: int) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(self.sequence(purpose, *part)))

    def stream(self, purpose: int, lanes: int = 1) -> np.ndarray:
        stream = np.ones(3 * lanes + 1, u64)  # the lanes share their counter
        stream[: 3 * lanes] = self.sequence(purpose).generate_state(3 * lanes, u64)
        _warm_up(stream, np.empty(lanes, u64))
        return stream


class Noise(NamedTuple):
    """The streams that the learners of a batch share."""

    trials: np.ndarray  # sides, and the schedule's choices: for `uniform`
    responses: np.ndarray  # for `fill_normal`
    decisions: np.ndarray  # for `uniform` and `normal`

    @classmethod
    def of(cls, seeds: Seeds, test: bool = False) -> Self:
        return cls(
            seeds.stream(Purpose.TEST_TRIALS if test else Purpose.TRIALS),
            seeds.stream(Purpose.TEST_RESPONSES if test else Purpose.RESPONSES, LANES),
            seeds.stream(Purpose.TEST_DECISIONS if test else Purpose.DECISIONS),
        )


@inline
def _step(a: u64, b: u64, c: u64, count: u64) -> tuple[u64, u64, u64, u64]:
    """SFC64's next state, and its output."""
    bits = a + b + count
    rotated = (c << u64(24)) | (c >> u64(40))
    return b ^ (b >> u64(11)), c + (c << u64(3)), rotated + bits, bits


def _stepper(steps: int) -> Callable[[np.ndarray, np.ndarray], None]:
    """Steps of every lane. The loop vectorises only if their number is known when it compiles."""

    @inline
    def fill(stream: np.ndarray, out: np.ndarray) -> None:
        count = stream[3 * LANES]
        for lane in range(LANES):
            a, b, c = stream[lane], stream[LANES + lane], stream[2 * LANES + lane]
            for step in range(steps):
                a, b, c, out[step * LANES + lane] = _step(a, b, c, count + u64(step))
            stream[lane], stream[LANES + lane], stream[2 * LANES + lane] = a, b, c
        stream[3 * LANES] = count + u64(steps)

    return fill


_one_step, _four_steps = _stepper(1), _stepper(4)


@kernel
def _warm_up(stream: np.ndarray, scratch: np.ndarray) -> None:
    for _ in range(WARM_UP_STEPS):
        if scratch.size == 1:
            uniform(stream)
        else:
            fill_bits(stream, scratch)


@kernel
def uniform(stream: np.ndarray) -> float:
    """A value strictly between 0 and 1, from a stream of one lane."""
    stream[0], stream[1], stream[2], bits = _step(stream[0], stream[1], stream[2], stream[3])
    stream[3] += u64(1)
    return _fraction(bits)


@kernel
def spun_off(value: float, use: int | np.integer) -> float:
    """Another uniform value for each use, from a `uniform` one: SplitMix64, seeded with it."""
    bits = u64(value * 2.0**52) + u64(use + 1) * u64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return _fraction(bits ^ (bits >> u64(31)))


@inline
def _fraction(bits: u64) -> float:
    return ((bits >> u64(12)) + 0.5) * 2.0**-52  # the top 52 bits, and half a step


@kernel
def normal(stream: np.ndarray) -> float:
    """A standard normal value, from a stream of one lane."""
    return math.sqrt(-2 * math.log(uniform(stream))) * math.cos(2 * math.pi * uniform(stream))


@kernel
def fill_bits(stream: np.ndarray, out: np.ndarray) -> None:
    """Fill (step, lane), flattened. Four steps at a time keep the state in registers."""
    whole = out.size - out.size % (4 * LANES)
    for start in range(0, whole, 4 * LANES):
        _four_steps(stream, out[start:])
    for start in range(whole, out.size, LANES):
        _one_step(stream, out[start:])


@kernel
def fill_normal(stream: np.ndarray, out: np.ndarray) -> None:
    """Fill a float32 array from `rows` with standard normal values, which reach ±6.66.

    This is the Box–Muller transform, over half a circle and with one bit to choose the half.
    """
    fill_bits(stream, out.view(u64))
    first, second = out[: out.size // 2], out[out.size // 2 :]
    for j in range(first.size):
        bits = f32(first[j]).view(np.int32)
        u = (f32(np.int32(bits & WITHOUT_SIGN)) + f32(0.5)) * f32(2.0**-31)
        radius = np.sqrt(f32(-2) * log(u))
        angle = f32(f32(second[j]).view(np.int32)) * f32(math.pi * 2.0**-32)
        sine, cosine = sincos(angle)
        first[j] = radius * sine
        second[j] = (radius if bits >= 0 else -radius) * cosine
