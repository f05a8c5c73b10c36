"""Units and frames shared by everything.

SI and radians, ISO 8855 axes: x forward, y left, z up, so positive pitch is nose down.
A sample is specific force at the driver's head (gravity included) and body angular rate.
A pose is the top joint plane's centre from neutral, with R = Rz(yaw) Ry(pitch) Rx(roll).
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

TICK = 0.01  # s
GRAVITY = 9.80665  # m/s2
MAX_PREVIEW = 3.0  # s of look-ahead that any algorithm uses

CHANNELS = ("fx", "fy", "fz", "wx", "wy", "wz")
AXES = ("x", "y", "z", "roll", "pitch", "yaw")

REST: Array = np.array([0.0, 0.0, GRAVITY, 0.0, 0.0, 0.0])
REST.setflags(write=False)


def ticks(seconds: float) -> int:
    """The nearest whole number of ticks."""
    return round(seconds / TICK)
