"""Random roads of each kind, at least `length` metres long."""

import math

from numpy.random import Generator

from hexacue.offline.generate.chance import either_way, log_uniform
from hexacue.offline.generate.road import Obstacle, Road, RoadBuilder, Terrain


def town(random: Generator, length: float) -> Road:
    """Main streets with lights and queues, short residential blocks, roundabouts and car parks."""
    road = RoadBuilder(random)
    side = either_way(random)
    districts = (_main_street, _residential_block, _car_park)
    shares = random.dirichlet([2.0, 2.0, 0.5])
    roundabouts = random.choice([0.03, 0.15, 0.5])
    while road.length < length:
        district = districts[random.choice(3, p=shares)]
        for _ in range(random.integers(1, 5)):
            district(road)
            if district is not _car_park:
                _roundabout(road, side) if random.random() < roundabouts else _junction(road)
    grade, roughness = log_uniform(random, 0.005, 0.07), log_uniform(random, 8e-6, 110e-6)
    return road.build(Terrain(grade, random.uniform(50, 160), random.uniform(-0.015, 0.015), roughness))


def country(random: Generator, length: float) -> Road:
    """From sweeping main roads to mountain passes, with a village or a junction now and then."""
    road = RoadBuilder(random)
    side = either_way(random)
    radius = log_uniform(random, 45, 400)
    limit = min(28.0, 9 + 1.1 * math.sqrt(radius)) * random.uniform(0.9, 1.1)
    while road.length < length:
        road.limit = limit
        _winding(road, random.uniform(300, 1200), radius, 0.6)
        event = random.random()
        if event < 0.2:
            _main_street(road)
        elif event < 0.45:
            _junction(road)
        elif event < 0.6:
            _roundabout(road, side)
        elif event < 0.8:
            road.limit = limit * random.uniform(0.5, 0.8)
            _winding(road, random.uniform(50, 250), radius, 0.6)
    grade, roughness = log_uniform(random, 0.01, 0.06), log_uniform(random, 4e-6, 55e-6)
    return road.build(Terrain(grade, limit * random.uniform(6, 14), random.uniform(0.01, 0.06), roughness))


def motorway(random: Generator, length: float) -> Road:
    """Long bends, slower traffic, jams and slip roads."""
    road = RoadBuilder(random)
    limit = random.uniform(22, 36)
    while road.length < length:
        road.limit = limit * random.uniform(0.9, 1.1)
        _winding(road, random.uniform(400, 1500), 1400, 0.2)
        event = random.random()
        if event < 0.45:
            road.limit = limit * random.uniform(0.35, 0.85)
            _winding(road, random.uniform(60, 400), 1400, 0.1)
        elif event < 0.55:
            _queue(road)
        elif event < 0.75:
            angle, radius = either_way(random) * random.uniform(0.8, 4.7), log_uniform(random, 40, 200)
            road.bend(angle, radius, random.uniform(30, 70), random.uniform(30, 70))
    grade, roughness = log_uniform(random, 0.005, 0.03), log_uniform(random, 1.5e-6, 20e-6)
    return road.build(Terrain(grade, random.uniform(300, 700), random.uniform(0.02, 0.06), roughness))


def track(random: Generator, length: float) -> Road:
    """The racing line through hairpins, sweepers, esses and chicanes, over their kerbs."""
    road = RoadBuilder(random)
    scale, direction = log_uniform(random, 0.7, 1.4), either_way(random)
    road.limit = 95.0
    road.straight(random.uniform(60, 300))
    while road.length < length:
        way = direction if random.random() < 0.65 else -direction
        overlap = 0.0
        for _ in range(random.choice([1, 2, 3, 4], p=[0.35, 0.35, 0.2, 0.1])):
            if random.random() < 0.17:
                radius, angle = log_uniform(random, 22, 70), random.uniform(0.6, 1.3)
                overlap = _racing_corner(road, way * angle, radius, overlap)
                way = -way
                overlap = _racing_corner(road, way * angle * random.uniform(0.8, 1.4), radius * 1.2, overlap)
            else:
                radius = scale * log_uniform(random, 22, 240)
                angle = min(3.4, random.uniform(0.5, 1.6) * 13 / math.sqrt(radius))
                overlap = _racing_corner(road, way * angle, radius, overlap)
            way = way if random.random() < 0.4 else -way
        road.straight(scale * log_uniform(random, 50, 800))
    grade, roughness = log_uniform(random, 0.005, 0.04), log_uniform(random, 0.7e-6, 8e-6)
    return road.build(Terrain(grade, random.uniform(250, 500), random.uniform(0.0, 0.06), roughness))


def _racing_corner(road: RoadBuilder, angle: float, radius: float, overlap: float) -> float:
    """Tightens to an apex and opens more slowly. Returns how far the next corner may reach into it."""
    random, arc, start = road.random, abs(angle) * radius, road.length
    entry, leaving = arc * random.uniform(0.4, 0.9), arc * random.uniform(0.6, 1.3)
    road.bend(angle, radius, entry, leaving, min(overlap, entry))
    for share, side in ((0.4, angle), (0.85, -angle)):  # inside at the apex, outside at the exit
        if random.random() < 0.35:
            height, span = random.uniform(0.005, 0.03), random.uniform(6, 20)
            place = start + share * (road.length - start)
            road.obstacles.append(Obstacle(place, span, height * (side > 0), height * (side < 0), int(span / 0.9)))
    return leaving * random.uniform(0.1, 0.7)


def _winding(road: RoadBuilder, length: float, radius: float, angle: float) -> None:
    """Bends of about this radius and angle, mostly in alternate directions, with straights between some."""
    random, end, way = road.random, road.length + length, either_way(road.random)
    while road.length < end:
        if random.random() < 0.6:
            road.straight(min(random.exponential(4 * road.limit), length))
        this_radius = max(12.0, radius * random.lognormal(0, 0.6))
        this_angle = min(3.0, max(0.04, angle * random.lognormal(-0.2, 0.6) * math.sqrt(radius / this_radius)))
        speed = min(road.limit, math.sqrt(3 * this_radius))
        entry, leaving = speed * random.uniform(1.2, 3.5), speed * random.uniform(1.5, 4.0)
        road.bend(way * this_angle, this_radius, entry, leaving, entry * random.uniform(0, 0.4))
        way = -way if random.random() < 0.75 else way


def _main_street(road: RoadBuilder) -> None:
    random = road.random
    road.limit = random.uniform(11, 19)
    _winding(road, log_uniform(random, 40, 300), 220, 0.2)
    event = random.random()
    if event < 0.15:
        _queue(road)
    elif event < 0.45:
        road.straight(random.uniform(5, 40), road.limit * random.uniform(0.2, 0.75))
        road.straight(random.uniform(30, 120))


def _residential_block(road: RoadBuilder) -> None:
    random = road.random
    road.limit = random.uniform(7, 13)
    if random.random() < 0.5:
        _winding(road, log_uniform(random, 30, 200), 70, 0.5)
    else:
        road.straight(log_uniform(random, 30, 160))
    if random.random() < 0.2:
        _hump(road)
        road.straight(random.uniform(20, 70))


def _car_park(road: RoadBuilder) -> None:
    random = road.random
    road.limit = random.uniform(2.5, 6.5)
    road.straight(log_uniform(random, 4, 45))
    if random.random() < 0.1:
        _hump(road)
    angle = either_way(random) * random.choice([0.5, 1, 2, 4], p=[0.15, 0.5, 0.3, 0.05]) * random.uniform(1.4, 1.7)
    road.bend(angle, random.uniform(4.5, 11), random.uniform(3, 8), random.uniform(3, 8), random.uniform(0, 2))
    if random.random() < 0.15:
        road.stop(log_uniform(random, 0.5, 12))


def _hump(road: RoadBuilder) -> None:
    """A speed hump or a drainage dip, and the slowing for it."""
    random = road.random
    span = random.uniform(1.5, 5)
    height = span * random.uniform(0.012, 0.025) * (1 if random.random() < 0.7 else -1)
    road.obstacles.append(Obstacle(road.length + 3, span, height, height * random.uniform(0.7, 1.0)))
    road.straight(span + 4, random.uniform(3, 7))


def _queue(road: RoadBuilder) -> None:
    random = road.random
    for _ in range(random.integers(1, 4)):
        if random.random() < 0.7:
            road.stop(log_uniform(random, 0.3, 6))
        road.straight(log_uniform(random, 6, 50), log_uniform(random, 1.2, 8))


def _give_way(road: RoadBuilder, chance: float) -> None:
    """With this chance the car must stop, or nearly."""
    random = road.random
    if random.random() < chance:
        if random.random() < 0.7:
            road.stop(log_uniform(random, 0.3, 25))
        else:
            road.straight(2, random.uniform(1, 4))
    road.straight(random.uniform(1, 5))


def _junction(road: RoadBuilder) -> None:
    random = road.random
    _give_way(road, 0.6)
    if random.random() < 0.65:
        radius = log_uniform(random, 6.5, 22)
        angle = either_way(random) * min(3.1, max(0.5, random.normal(math.pi / 2, 0.3)))
        road.bend(angle, radius, radius * random.uniform(0.7, 1.5), radius * random.uniform(0.9, 1.8))


def _roundabout(road: RoadBuilder, way: float) -> None:
    """Out to one side, round the island and out again; sometimes for whole laps."""
    random = road.random
    _give_way(road, 0.3)
    radius, deflection = log_uniform(random, 9, 30), random.uniform(0.4, 0.9)
    quarters = random.choice([-1, 0, 1, 2, 4, 8], p=[0.1, 0.35, 0.3, 0.12, 0.08, 0.05])
    ramp = math.sqrt(radius) * random.uniform(2, 3.5)
    road.bend(-way * deflection, radius * random.uniform(1, 1.8), ramp, ramp)
    if (angle := quarters * math.pi / 2 + 2 * deflection) > 0.2:
        road.bend(way * angle, radius, ramp, ramp, ramp / 3)
    road.bend(-way * deflection, radius * random.uniform(1.2, 2.5), ramp, 1.5 * ramp, ramp / 3)
