"""A preview for a person at the wheel, whose future is unknown, from the road ahead, which is known."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hexacue.signals.conventions import MAX_PREVIEW, REST, Array
from hexacue.signals.exceptions import InputError

_STEP = 0.1  # s between the points at which the speed is predicted

# Fitted by least squares to generated drives of every kind.
_PEDAL_MEMORY = 2.2  # s over which the present acceleration fades
_PEDAL_LAG = 0.63  # s that the foot takes to follow a change of plan
_ANTICIPATION = 1.7  # s in which a driver means to reach the speed that the road allows
_USUAL_CORNERING = 0.72  # of what the driver accepts
_BRAKING = 1.3  # deceleration for a bend, over the usual cornering
_GRIP = 2.0  # the hardest braking or cornering, over the usual cornering
_PULLING_OUT = 0.58  # acceleration gained for each m/s2 of cornering that ends
_FELT_CORNERING = 1.14  # body roll adds to the sideways force, and smoothing takes from a map's bends
_LASTING = 0.83  # share of an unexplained sideways force that is camber or line, and not shaking
_MEMORY = np.array([1.0, 4.0, 0.1, 0.1, 0.1, 0.4])  # s over which what the road does not explain fades, by channel
_SHAKE_MEMORY = 0.1  # s


def predict_preview(
    force: ArrayLike,
    rate: ArrayLike,
    speed: float,
    distances: ArrayLike,
    curvatures: ArrayLike,
    *,
    seconds: float = MAX_PREVIEW,
    dt: float = 0.1,
    cornering: float = 3.0,
) -> tuple[Array, Array]:
    """The specific force and body rate, each (k, 3), to expect at dt, 2 dt, ... up to `seconds` from now.

    `force`, `rate` and `speed` (m/s) are the present vehicle sample; average a vibrating sensor over 0.1 s first.
    `curvatures` (1/m, positive to the left) are the road's at rising `distances` (m) ahead of the car. Give about
    six seconds of road; beyond the last point its curvature holds. `cornering` is the sideways acceleration in m/s2
    that the driver accepts in a bend: about 3 on the road, and the tyres' grip on a track.
    A reversing car is taken to stand still.
    """
    present = np.concatenate([_numbers("force", force, 3), _numbers("rate", rate, 3)]) - REST
    distances = _numbers("distances", distances)
    curvatures = _numbers("curvatures", curvatures, len(distances))
    if (distances[1:] <= distances[:-1]).any():
        raise InputError("distances must rise from each to the next. Give metres ahead of the car, nearest first.")
    if not (math.isfinite(speed) and 0 < dt <= seconds < math.inf and 0 < cornering < math.inf):
        raise InputError(
            f"cannot predict with {speed=}, {dt=}, {seconds=} and {cornering=}. "
            "All must be finite, dt above 0 and at most seconds, and cornering above 0."
        )

    steps = np.arange(math.ceil(seconds / _STEP) + 1) * _STEP
    course = _drive_on(max(0.0, speed), float(present[0]), distances, curvatures, cornering, len(steps))
    times = np.arange(int(seconds / dt + 1e-9) + 1) * dt
    expected = np.zeros((len(times), 6))
    for channel, values in zip((0, 1, 5), course, strict=True):
        expected[:, channel] = np.interp(times, steps, values)

    fading = np.exp(-times[:, None] / _MEMORY)
    fading[:, 1] *= _LASTING + (1 - _LASTING) * np.exp(-times / _SHAKE_MEMORY)
    samples = (REST + expected + (present - expected[0]) * fading)[1:]
    return samples[:, :3], samples[:, 3:]


def _drive_on(
    speed: float, acceleration: float, distances: Array, curvatures: Array, cornering: float, count: int
) -> tuple[Array, Array, Array]:
    """Forward force, sideways force and yaw rate at `count` steps, from a driver who slows for the bends."""
    bends = np.maximum(np.abs(curvatures), 1e-6)
    sideways_now = speed**2 * abs(float(np.interp(0.0, distances, curvatures)))
    cornering = max(_USUAL_CORNERING * cornering, sideways_now)
    # The fastest speed at each point from which usual braking meets every later bend.
    braking = 2 * _BRAKING * cornering * distances
    allowed = np.sqrt(np.minimum.accumulate((cornering / bends + braking)[::-1])[::-1] - braking)

    rows, distance, pedal = [], 0.0, acceleration
    follow, fade = 1 - math.exp(-_STEP / _PEDAL_LAG), math.exp(-_STEP / _PEDAL_MEMORY)
    for _ in range(count):
        curvature = float(np.interp(distance, distances, curvatures))
        rows.append((acceleration if speed > 0 else 0.0, speed, curvature))
        pedal *= fade
        free = pedal + _PULLING_OUT * max(0.0, sideways_now - speed**2 * abs(curvature))
        for_bend = (float(np.interp(distance + speed * _ANTICIPATION, distances, allowed)) - speed) / _ANTICIPATION
        acceleration += follow * (min(free, max(for_bend, -_GRIP * cornering)) - acceleration)
        distance += speed * _STEP
        speed = max(0.0, speed + acceleration * _STEP)
    forward, speeds, path = np.array(rows).T
    # A bend that is too fast even so is cut, rather than taken beyond the tyres' grip.
    most = _GRIP * cornering / (speeds**2 + 1e-6)
    yaw_rate = speeds * np.clip(path, -most, most)
    return forward, _FELT_CORNERING * speeds * yaw_rate, yaw_rate


def _numbers(name: str, values: ArrayLike, count: int | None = None) -> Array:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if not numbers.size or numbers.shape != (count or numbers.size,) or not np.isfinite(numbers).all():
        raise InputError(f"{name} must be a list of {count or 'one or more'} finite numbers.")
    return numbers
