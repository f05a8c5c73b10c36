"""The road's surface under the four wheels."""

import math

import numpy as np
from numpy.random import Generator

from hexacue.offline.generate.chance import add_at, lag, log_uniform, moments, smooth, wander
from hexacue.offline.generate.road import Obstacle, Road
from hexacue.signals.conventions import Array

_SPACING = 0.1  # m
_REFERENCE = 0.1  # cycles/m: ISO 8608's n0


def wheel_heights(random: Generator, road: Road, distance: Array, wheelbase: float) -> Array:
    """Metres above the smooth road, as (n, 4): front left, front right, rear left, rear right."""
    length = float(distance[-1]) + wheelbase + 1
    count = int(length / _SPACING) + 2
    patches = np.exp(0.33 * wander(random, count, 60 / _SPACING))
    # The wheel tracks share their long waves, and differ in the short ones.
    shared = _profile(random, road.roughness * patches**2, random.uniform(5, 12))
    shared += random.uniform(0.2, 1.1) * lag(shared, 1.5 / _SPACING)  # real roads undulate more than the standard's
    apart = _profile(random, road.roughness * patches**2, random.uniform(0.8, 3.0)) * random.uniform(0.5, 0.9)
    left, right = shared + apart, shared - apart
    for obstacle in (*road.obstacles, *_flaws(random, length, road.roughness)):
        phase = np.linspace(0, np.pi, int(obstacle.length / _SPACING) + 3)
        shape = np.sin(phase) ** 2 * (0.7 + 0.3 * np.cos(2 * (obstacle.ribs - 1) * phase))
        add_at(left, int(obstacle.distance / _SPACING), obstacle.left * shape)
        add_at(right, int(obstacle.distance / _SPACING), obstacle.right * shape)
    along = np.arange(count) * _SPACING
    onset = np.clip((along - wheelbase - 0.5) / 3, 0, 1)  # the car starts on the level
    tracks = [smooth(track, 0.08 / _SPACING) * onset for track in (left, right)]  # a tyre bridges the shortest waves
    return np.column_stack([np.interp(distance + axle, along, track) for axle in (wheelbase, 0) for track in tracks])


def _profile(random: Generator, roughness: Array, memory: float) -> Array:
    """ISO 8608 heights, whose slope is white noise, for waves up to about 2 pi `memory` metres long."""
    slope = random.standard_normal(len(roughness)) * 2 * math.pi * _REFERENCE * np.sqrt(roughness / (2 * _SPACING))
    return lag(slope, memory / _SPACING) * memory


def _flaws(random: Generator, length: float, roughness: float) -> list[Obstacle]:
    """Potholes, covers, joints and settled patches: the rougher the road, the more and the deeper."""
    severity = math.sqrt(roughness / 64e-6)
    flaws = []
    for place in moments(random, length, 150 / math.sqrt(severity)):
        span = log_uniform(random, 0.4, 8)
        height = random.normal(-0.006, 0.012) * min(1.3, severity) * span**0.3
        left, right = ((1, 0), (0, 1), (1, 1))[random.integers(3)]
        flaws.append(Obstacle(place, span, height * left, height * right))
    return flaws
