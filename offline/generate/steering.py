"""Drivers' hands: the curvature that the car really takes, tick by tick."""

import numpy as np
from numpy.random import Generator

from hexacue.offline.generate.chance import add_at, either_way, lag, log_uniform, moments, smooth
from hexacue.signals.conventions import TICK, Array, ticks

_TIGHTEST = 0.25  # 1/m: the rear axle's path at full lock


def steer_on_road(random: Generator, line: Array, speed: Array, aggression: float, grip: float) -> Array:
    """The road's curvature `line`, with corrections, lane changes and the rare swerve."""
    count = len(speed)
    sideways = log_uniform(random, 0.05, 0.2) * _corrections(random, count, random.uniform(0.5, 1.3))
    for start in moments(random, count, ticks(log_uniform(random, 25, 150))):
        shift = either_way(random) * (3.5 if speed[int(start)] > 11 else random.uniform(0.8, 2))
        add_at(sideways, int(start), _sidestep(shift, random.uniform(5, 9) - 2 * aggression))
    for start in moments(random, count, ticks(1600 - 1000 * aggression)):
        shift, seconds = either_way(random) * random.uniform(1.2, 3.0), random.uniform(1.7, 2.6)
        there, back = _sidestep(shift, seconds), _sidestep(-shift, seconds * random.uniform(1.1, 1.6))
        add_at(sideways, int(start), np.concatenate([there, back]))
    misjudged = 1 + random.uniform(0.05, 0.13) * _corrections(random, count, random.uniform(0.6, 1.4))
    # The added 30 m2/s2 keeps corrections to small turns of the wheel at a crawl.
    curvature = smooth(line, ticks(random.uniform(0.15, 0.3))) * misjudged + sideways / (speed**2 + 30)
    return smooth(_within_grip(curvature, speed, 0.85 * grip), ticks(0.06))


def steer_on_track(random: Generator, line: Array, speed: Array, grip: Array) -> Array:
    """The racing line, with the quick corrections of a car near its limit."""
    count = len(speed)
    sideways = log_uniform(random, 0.15, 0.6) * _corrections(random, count, random.uniform(0.4, 1.0))
    misjudged = 1 + random.uniform(0.03, 0.08) * _corrections(random, count, random.uniform(0.3, 0.7))
    misjudged += log_uniform(random, 0.008, 0.04) * _corrections(random, count, 0.2)  # grip comes and goes over bumps
    for start in moments(random, count, ticks(log_uniform(random, 8, 40))):  # a slide, caught
        add_at(misjudged, int(start), -random.uniform(0.1, 0.35) * np.hanning(ticks(random.uniform(0.5, 1.1))))
    curvature = smooth(line, ticks(random.uniform(0.08, 0.2))) * misjudged + sideways / (speed**2 + 200)
    return smooth(_within_grip(curvature, speed, 1.15 * grip), ticks(0.06))


def _corrections(random: Generator, count: int, interval: float) -> Array:
    """Bell-shaped moves between held levels, about `interval` seconds apart, that undo each other in time."""
    holds = 1 + random.gamma(2.0, ticks(interval) / 2, count).astype(int)
    holds = holds[: int(np.searchsorted(np.cumsum(holds), count)) + 1]
    levels = lag(random.laplace(0, 1.2, len(holds)), 1.0)
    held = smooth(np.repeat(levels, holds)[:count], ticks(interval * random.uniform(0.15, 0.3)))
    return held - lag(held, ticks(5))


def _sidestep(shift: float, seconds: float) -> Array:
    """The sideways acceleration that moves the car `shift` metres to the left."""
    phase = np.linspace(0, 1, ticks(seconds))
    shape = np.sin(2 * np.pi * phase) * np.sqrt(np.sin(np.pi * phase).clip(0))
    return np.asarray(shape * shift / (np.cumsum(shape).sum() * TICK**2))


def _within_grip(curvature: Array, speed: Array, grip: Array | float) -> Array:
    most = np.minimum(_TIGHTEST, grip / (speed**2 + 1e-6))
    return np.asarray(curvature / (1 + (curvature / most) ** 8) ** (1 / 8))
