"""A drive's angular rates: from a gyroscope where it agrees with the car's path, and otherwise from that path."""

from typing import Literal

import numpy as np

from hexacue.offline.logs.channels import Triple
from hexacue.offline.logs.checks import judge
from hexacue.offline.logs.course import MOVING, POSITIONS, Course
from hexacue.offline.logs.findings import Findings
from hexacue.offline.logs.fits import FORCE_FLOOR, RATE_FLOOR, clear_sign, fit, smooth
from hexacue.offline.logs.log import Log
from hexacue.offline.logs.mounting import Mounting
from hexacue.signals.conventions import CHANNELS, Array, ticks

YawSource = Literal["gyroscope", "path", "fy", "nothing"]

_LARGE_OFFSET = 0.03  # rad/s: near the threshold of perception
_JUMP, _JUMP_TICKS = 0.2, 4  # rad/s in this many ticks, beyond its usual noise: the gyroscope drops out
_DERIVED_WINDOW = ticks(0.6) + 1  # enough to calm a differenced heading or speed


def find_rates(
    log: Log, rate: Triple | None, mounting: Mounting | None, fy: Array | None, course: Course, findings: Findings
) -> tuple[Array, YawSource]:
    """(ticks, 3) in rad/s, and where wz came from."""
    rates = np.zeros((len(log.grid), 3))
    has_yaw = False
    if rate:
        matrix = _matrix(rate, mounting, fy, course, findings)
        rates = _without_offset(log, rate, rate.values @ matrix.T, course, findings)
        sources = [rate.columns[abs(row).argmax()] if row.any() else None for row in matrix]
        has_yaw = sources[2] is not None and _follows_course(log, rate, rates[:, 2], course, findings)
        for role, row, column in zip(CHANNELS[3:], matrix, sources, strict=True):
            if column and (role != "wz" or has_yaw):
                mixed = ", levelled" if np.count_nonzero(row) > 1 else ""
                findings.note(role, f"{column.label(row[abs(row).argmax()])} in {rate.unit}{mixed}")
    if has_yaw:
        return rates, "gyroscope"
    from_fy = fy is not None and course.speed is not None
    if course.turn is not None and course.turn_to_scale and not (from_fy and course.turn_source == POSITIONS):
        rates[:, 2] = derived(course.turn * _moving(course), course)
        findings.note("wz", f"from {course.turn_source}")
        return rates, "path"
    if fy is not None and course.speed is not None:
        rates[:, 2] = derived(fy * _moving(course) / np.maximum(abs(course.speed), MOVING), course)
        findings.note("wz", "from fy over the speed")
        return rates, "fy"
    return rates, "nothing"


def derived(values: Array, course: Course) -> Array:
    """A differenced signal, calmed, and without the jumps over gaps."""
    return smooth(values * course.recorded, _DERIVED_WINDOW)


def _moving(course: Course) -> Array:
    """0 at rest and 1 on the move."""
    return np.ones(len(course.recorded)) if course.speed is None else (abs(course.speed) / MOVING * 2 - 1).clip(0, 1)


def _matrix(rate: Triple, mounting: Mounting | None, fy: Array | None, course: Course, findings: Findings) -> Array:
    """What takes the rate columns to the vehicle's axes. A row of zeros leaves an axis out."""

    def yaw_sign(values: Array) -> float:
        if course.turn is not None and course.turn_to_scale:
            return clear_sign(fit(course.slow(values), course.slow(course.turn), RATE_FLOOR))
        sideways = course.sideways(values)
        return 0.0 if fy is None or sideways is None else clear_sign(fit(sideways, course.slow(fy), FORCE_FLOOR))

    if rate.is_sensor and mounting and mounting.gyroscope.any():
        sign = yaw_sign(rate.values @ mounting.gyroscope[2])
        if mounting.shares_axes or sign > 0:
            if (sign < 0 or not mounting.shares_axes) and all(rate.columns):
                findings.warn(
                    f"{rate.label} were taken to share the accelerometer's axes{', reversed' if sign < 0 else ''}. "
                    "If roll or pitch is wrong, give --map wx=COLUMN and --map wy=COLUMN"
                )
            return mounting.gyroscope * (sign or 1)
    if rate.is_sensor:
        fits = [abs(yaw_sign(values)) * course.slow(values).std() for values in rate.values.T]
        axis = int(np.argmax(fits)) if any(fits) else 2
        matrix = np.outer([0, 0, yaw_sign(rate.values[:, axis]) or 1], np.eye(3)[axis])
        findings.warn(f"nothing shows how {rate.label} roll and pitch. To use them, give --map wx=... and --map wy=...")
        return matrix
    sign = 1.0 if rate.is_mapped(2) else yaw_sign(rate.values[:, 2])
    if not sign and (column := rate.columns[2]):
        findings.warn(f"nothing shows that {column.name} is positive left. If not, give {column.flag('wz', -1)}")
    # Makers who count yaw to the right also count pitch nose up.
    signs = [1.0, 1.0 if rate.is_mapped(1) else sign or 1.0, sign or 1.0]
    for axis, sense in enumerate(("right side down", "nose down")):
        if (column := rate.columns[axis]) and not column.mapped:
            cure = column.flag(CHANNELS[3 + axis], -signs[axis])
            findings.warn(f"{column.label(signs[axis])} was taken as positive {sense}. If it is not, give {cure}")
    return np.diag(signs)


def _without_offset(log: Log, rate: Triple, rates: Array, course: Course, findings: Findings) -> Array:
    standing = np.zeros(len(rates), dtype=bool) if course.speed is None else abs(course.speed) < 0.1
    if log.options.level is False or (log.options.level is None and rate.is_own):
        return rates
    if standing.sum() > ticks(3):
        offset, doubt = np.median(rates[standing], axis=0), 0.0
    elif course.turn is not None and course.turn_to_scale and len(rates) > ticks(3):
        expected = course.slow(course.turn)
        excess = course.slow(rates) - np.outer(expected, [0, 0, 1])
        # On the straights, an error of scale counts least.
        offset = np.median(excess[abs(expected) <= np.median(abs(expected))], axis=0)
        doubt = float(excess.std(axis=0).max())
    else:
        return rates
    offset *= rates.any(axis=0)
    if abs(offset).max() < _LARGE_OFFSET + doubt and not log.options.level:
        return rates
    findings.note("mounting", "took out a gyroscope offset of {:.1f}, {:.1f}, {:.1f} deg/s".format(*np.degrees(offset)))
    return np.asarray(rates - offset)


def _follows_course(log: Log, rate: Triple, wz: Array, course: Course, findings: Findings) -> bool:
    """Whether the yaw rate may stay. One that the user mapped stays, and the checks judge it."""
    if course.turn is None or not course.turn_to_scale or rate.is_mapped(2) or log.options.force:
        return True
    found = fit(course.slow(wz), course.slow(course.turn), RATE_FLOOR)
    steps = abs(wz[_JUMP_TICKS:] - wz[:-_JUMP_TICKS])[course.usable[_JUMP_TICKS:]]
    jumps = found is not None and (steps > _JUMP + 10 * np.median(steps)).mean() > 0.01
    if judge(found, RATE_FLOOR) != "fails" and not jumps:
        return True
    findings.warn(
        f"the yaw rate in {rate.label} {'jumps as no car can' if jumps else 'is at odds with the path'}, "
        "and was not used. To keep it, give --force."
    )
    return False
