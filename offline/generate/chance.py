"""The random numbers and random signals that the generator is built from."""

import math

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from hexacue.signals.conventions import Array


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def either_way(random: Generator) -> float:
    """+1 or -1."""
    return 1.0 if random.random() < 0.5 else -1.0


def smooth(values: Array, width: float) -> Array:
    """Gaussian smoothing, with a standard deviation of `width` samples."""
    return np.asarray(ndimage.gaussian_filter1d(values, width, axis=0, mode="nearest"))


def lag(values: Array, samples: float) -> Array:
    """A first-order lag with a time constant of `samples`, starting from zero."""
    keep = math.exp(-1 / samples)
    return np.asarray(signal.lfilter([1 - keep], [1, -keep], values, axis=0))


def wander(random: Generator, count: int, memory: float) -> Array:
    """Smooth noise of about unit variance that forgets its past in about `memory` samples."""
    run_in = int(5 * memory)
    noise = lag(random.standard_normal(count + run_in), memory) * math.sqrt(2.6 * memory)
    return lag(lag(noise, memory / 6), memory / 6)[run_in:]


def moments(random: Generator, span: float, mean_gap: float) -> Array:
    """The places or times, from 0 to `span`, of events that come independently of each other."""
    return np.sort(random.uniform(0, span, random.poisson(span / mean_gap)))


def add_at(values: Array, start: int, shape: Array) -> None:
    """Adds as much of `shape` as fits, from `start` on."""
    part = values[start : start + len(shape)]
    part += shape[: len(part)]
