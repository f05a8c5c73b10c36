"""A road as functions of distance, and a builder that lays one out piece by piece."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hexacue.offline.generate.chance import log_uniform, smooth, wander
from hexacue.signals.conventions import Array

SPACING = 0.5  # m between a road's points


class Stop(NamedTuple):
    distance: float  # m
    wait: float  # s


class Obstacle(NamedTuple):
    """A hump, pothole or kerb under the left wheels, the right wheels or both."""

    distance: float  # m
    length: float  # m
    left: float  # m of height
    right: float
    ribs: int = 1


class Terrain(NamedTuple):
    grade: float  # typical rise for each metre
    hill_length: float  # m over which the grade changes
    banking: float  # rad at the most, leaning into bends
    roughness: float  # m3: ISO 8608's Gd(n0), where class A ends at 32e-6 and B at 128e-6


@dataclass(frozen=True, eq=False)
class Road:
    """The line that the rear axle takes, with a point every SPACING metres."""

    curvature: Array  # 1/m, positive to the left
    limit: Array  # m/s that signs, traffic and humps allow
    grade: Array  # rad, positive uphill
    bank: Array  # rad, positive with the left side up
    roughness: float
    stops: list[Stop]
    obstacles: list[Obstacle]

    def at(self, values: Array, distance: Array) -> Array:
        return np.asarray(np.interp(distance, np.arange(len(values)) * SPACING, values))


class RoadBuilder:
    """Each piece is added at the end, under the speed limit that `limit` then holds."""

    def __init__(self, random: Generator) -> None:
        self.random = random
        self.limit = math.inf
        self.obstacles: list[Obstacle] = []
        self._stops = [Stop(0.0, log_uniform(random, 0.5, 3.0))]
        self._curvature: list[float] = []
        self._limits: list[float] = []

    @property
    def length(self) -> float:
        return len(self._curvature) * SPACING

    def straight(self, length: float, limit: float = math.inf) -> None:
        self._add(np.zeros(max(1, round(length / SPACING))), limit)

    def bend(self, angle: float, radius: float, entry: float, leaving: float, overlap: float = 0.0) -> None:
        """Clothoid, arc and clothoid, turning left by `angle`. The first `overlap` metres blend with what is there.

        Clothoids that would turn too far on their own are shortened.
        """
        arc = abs(angle) * radius
        shrink = min(1.0, 2 * arc / (entry + leaving))
        entry, leaving = max(entry * shrink, SPACING), max(leaving * shrink, SPACING)
        length = arc + (entry + leaving) / 2
        along = np.arange(SPACING / 2, length, SPACING)
        shape = np.minimum(1, np.minimum(along / entry, (length - along) / leaving))
        curvature = shape * angle / (shape.sum() * SPACING)
        shared = min(int(overlap / SPACING), len(self._curvature), len(curvature))
        for index in range(shared):
            self._curvature[index - shared] += float(curvature[index])
        self._add(curvature[shared:], math.inf)

    def stop(self, wait: float) -> None:
        if self.length > self._stops[-1].distance + 4:
            self._stops.append(Stop(self.length, wait))

    def build(self, terrain: Terrain) -> Road:
        random, count = self.random, len(self._curvature)
        curvature = smooth(np.array(self._curvature), 0.8 / SPACING)
        hills = wander(random, count, terrain.hill_length / SPACING) + 0.1 * wander(random, count, 25 / SPACING)
        grade = 0.2 * np.tanh(terrain.grade * hills / 0.2)
        camber = random.uniform(-0.025, 0.025) + random.uniform(0.004, 0.012) * wander(random, count, 40 / SPACING)
        bank = camber - terrain.banking * smooth(np.tanh(300 * curvature), 12 / SPACING)
        # Every drive starts on the level, so that its first sample is exactly rest.
        onset = 1 - np.exp(-((np.arange(count) * SPACING / 40) ** 2))
        limits = np.array(self._limits)
        return Road(curvature, limits, grade * onset, bank * onset, terrain.roughness, self._stops, self.obstacles)

    def _add(self, curvature: Array, limit: float) -> None:
        self._curvature += curvature.tolist()
        self._limits += [min(limit, self.limit)] * len(curvature)
