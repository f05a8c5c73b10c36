"""The stop that the guard keeps in reserve, and the proof that a tick followed by that stop breaks no limit."""

import math
from dataclasses import dataclass
from typing import Any

import casadi
import numpy as np

from hexacue.hexapod import equations
from hexacue.hexapod.geometry import Platform
from hexacue.hexapod.occupant import OccupantLimits
from hexacue.signals.conventions import TICK, Array

BRAKING_SHARE = 0.7  # of an acceleration limit; the rest is for the legs' changing directions
_HEAD_SPEED = 1.7  # times the leg speed: about what slanted legs give a level move


@dataclass(frozen=True, eq=False)
class StopShape:
    """A stop of fixed length: ramp to a steady braking, hold it, ramp to nothing.

    It is linear in the velocity and acceleration that it starts from. So every leg, every pose axis and the head
    brake in the same shape together, and their separate limits cannot ask for different stops.
    """

    gains: Array  # (ticks, 2): each tick's acceleration per unit of starting velocity and of starting acceleration
    braking_time: float  # s: the starting speed over the steady braking
    coast_time: float  # s: the stopping distance over the starting speed

    @classmethod
    def of(cls, platform: Platform, occupant: OccupantLimits) -> "StopShape":
        leg = platform.leg
        needed = leg.speed / min(leg.acceleration, occupant.head_acceleration / _HEAD_SPEED) / BRAKING_SHARE
        ramp = leg.acceleration / leg.jerk / TICK
        ramp_in, ramp_out = max(2, math.ceil(1.7 * ramp)), max(2, math.ceil(ramp))
        hold = max(0, math.ceil(needed / TICK - (ramp_in + ramp_out) / 2))
        rising = np.arange(1, ramp_in + 1) / ramp_in
        braking = np.concatenate([rising, np.ones(hold), np.arange(ramp_out)[::-1] / ramp_out])
        fading = np.concatenate([1 - rising, np.zeros(hold + ramp_out)])
        braking_time = braking.sum() * TICK
        by_velocity = -braking / braking_time
        gains = np.column_stack([by_velocity, fading + by_velocity * fading.sum() * TICK])
        coast_time = TICK * (0.5 + (1 + np.cumsum(by_velocity) * TICK).sum())
        return cls(gains, float(braking_time), float(coast_time))


def leg_lengths(platform: Platform, pose: Any) -> Any:
    return casadi.vertcat(*equations.leg_lengths(casadi, platform, pose))


def excursions(platform: Platform, pose: Any) -> Any:
    """Six legs from mid-stroke, then six pose axes from neutral: everything that has an end to run into."""
    return casadi.vertcat(leg_lengths(platform, pose) - platform.leg.mid_length, pose)


def excursion_limits(platform: Platform) -> Array:
    return np.array([platform.leg.travel] * 6 + list(platform.pose_limit))


def leg_acceleration(platform: Platform, pose: Any, velocity: Any, acceleration: Any) -> Any:
    """Over one tick, from the legs' lengths at its start, middle and end."""
    start, middle, end = (leg_lengths(platform, p) for p, _ in _start_middle_end(pose, velocity, acceleration))
    return (start - 2 * middle + end) / (TICK / 2) ** 2


def worst_use(
    platform: Platform,
    occupant: OccupantLimits,
    shape: StopShape,
    *,
    pose: Any,
    velocity: Any,
    acceleration: Any,
    last_leg_acceleration: Any,
    walls: Any,
) -> Any:
    """The largest share of any limit over one tick of `acceleration` and then the whole stop, as an SX expression.

    `walls` bound the `excursions`. The stop ends at rest, so a share of at most 1 can be held for ever.
    """
    leg = platform.leg
    stop_velocity = velocity + acceleration * TICK
    plan = [acceleration, *(stop_velocity * by_speed + acceleration * by_push for by_speed, by_push in shape.gains)]
    places, speeds, pushes, jerks = [], [], [], []
    heads: list[Any] = []
    rates: list[Any] = []
    for held in plan:
        _, middle, end = _start_middle_end(pose, velocity, held)
        push = leg_acceleration(platform, pose, velocity, held)
        mean_speed = (leg_lengths(platform, end[0]) - leg_lengths(platform, pose)) / TICK
        places += [excursions(platform, middle[0]), excursions(platform, end[0])]
        speeds.append(casadi.fabs(mean_speed) + casadi.fabs(push) * (TICK / 2))
        pushes.append(push)
        jerks.append(push - last_leg_acceleration)
        heads += equations.head_acceleration(casadi, platform, pose, velocity, held)
        rates += equations.body_rate(casadi, *end)
        (pose, velocity), last_leg_acceleration = end, push
    farthest = casadi.fabs(places[0])
    for place in places[1:]:
        farthest = casadi.fmax(farthest, casadi.fabs(place))
    shares = [
        casadi.mmax(farthest / walls),
        _peak(speeds) / leg.speed,
        _peak(pushes) / leg.acceleration,
        _peak(jerks) / (leg.jerk * TICK),
        _peak(heads) / occupant.head_acceleration,
        _peak(rates) / occupant.angular_rate,
    ]
    # A maximum skips NaN, so a comparison, which fails on it, has to catch it.
    return casadi.if_else(casadi.sumsqr(acceleration) < 1e12, _peak(shares), np.inf)


def _start_middle_end(pose: Any, velocity: Any, acceleration: Any) -> list[tuple[Any, Any]]:
    return [(pose, velocity), *(equations.advance(pose, velocity, acceleration, time) for time in (TICK / 2, TICK))]


def _peak(values: list[Any]) -> Any:
    return casadi.mmax(casadi.fabs(casadi.vertcat(*values)))
