"""Random numbers, which depend on the seed, the replicate and their purpose alone.

A stream is the state of one or more of NumPy's SFC64 generators, held in an array. Stepping them
here, side by side, gives NumPy's own bits in vector registers, and lets a kernel stop at any
trial with its whole state in plain arrays.
"""

import math
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from lawgold.compiled import ROW, inline, kernel
from lawgold.vectormath import log, sincos

LANES = ROW // 2  # each step of a generator makes two normal values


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


class Seeds(NamedTuple):
    """The source of one replicate's random numbers."""

    seed: int
    replicate: int

    def sequence(self, purpose: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.replicate, int(purpose)))

    def generator(self, purpose: int) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(self.sequence(purpose)))

    def stream(self, purpose: int, lanes: int = 1) -> np.ndarray:
        stream = np.ones(4 * lanes, u64)
        stream[: 3 * lanes] = self.sequence(purpose).generate_state(3 * lanes, u64)
        _warm_up(stream, lanes)
        return stream


class Noise(NamedTuple):
    """The streams that the learners of a batch share."""

    trials: np.ndarray  # sides, and the schedule's choices: for `uniform`
    responses: np.ndarray  # for `fill_normal`
    decisions: np.ndarray  # for `uniform` and `normal`

    @classmethod
    def of(cls, seeds: Seeds, test: bool = False) -> Self:
        first = Purpose.TEST_TRIALS if test else Purpose.TRIALS
        return cls(seeds.stream(first), seeds.stream(first + 1, LANES), seeds.stream(first + 2))


@inline
def _step(stream: np.ndarray, lane: int, lanes: int) -> u64:
    a, b, c = stream[lane], stream[lanes + lane], stream[2 * lanes + lane]
    count = stream[3 * lanes + lane]
    bits = a + b + count
    stream[lane] = b ^ (b >> u64(11))
    stream[lanes + lane] = c + (c << u64(3))
    stream[2 * lanes + lane] = ((c << u64(24)) | (c >> u64(40))) + bits
    stream[3 * lanes + lane] = count + u64(1)
    return bits


@kernel
def _warm_up(stream: np.ndarray, lanes: int) -> None:
    for _ in range(12):  # as NumPy does
        for lane in range(lanes):
            _step(stream, lane, lanes)


@kernel
def uniform(stream: np.ndarray) -> float:
    """A value strictly between 0 and 1, from a stream of one lane."""
    return ((_step(stream, 0, 1) >> u64(12)) + 0.5) * 2.0**-52


@kernel
def normal(stream: np.ndarray) -> float:
    """A standard normal value, from a stream of one lane."""
    return math.sqrt(-2 * math.log(uniform(stream))) * math.cos(2 * math.pi * uniform(stream))


@kernel
def fill_bits(stream: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, out.size, LANES):
        row = out[start : start + LANES]
        for lane in range(row.size):
            row[lane] = _step(stream, lane, LANES)


@kernel
def fill_normal(stream: np.ndarray, out: np.ndarray) -> None:
    """Fill a float32 array from `rows` with standard normal values, which reach ±6.66.

    This is the Box–Muller transform, over half a circle and with one bit to choose the half.
    """
    fill_bits(stream, out.view(u64))
    first, second = out[: out.size // 2], out[out.size // 2 :]
    for j in range(first.size):
        bits = f32(first[j]).view(np.int32)
        u = (f32(np.int32(bits & 0x7FFFFFFF)) + f32(0.5)) * f32(2.0**-31)
        radius = np.sqrt(f32(-2) * log(u))
        sine, cosine = sincos(f32(f32(second[j]).view(np.int32)) * f32(math.pi * 2.0**-32))
        first[j] = radius * sine
        second[j] = (radius if bits >= 0 else -radius) * cosine
