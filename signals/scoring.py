"""How far felt motion is from its target, in perception thresholds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from hexacue.signals.conventions import TICK, Array

CUE_BAND = 3.0  # Hz: motion below it is a cue, and motion above it is vibration
_RESPONSE_TICKS = 200  # by then the band filter's impulse response is under 1e-11

Band = Literal["low", "high"]


@dataclass(frozen=True)
class Score:
    cue_error: float  # RMS over time and channels in the cue band; 1 is just perceptible
    peak_error: float  # 99th percentile over time of the same
    shake: float  # error above the band, less what standing still would score there
    rmse: tuple[float, ...]  # per channel, unfiltered, in m/s2 and rad/s


def score_felt(felt: Array, target: Array, thresholds: Sequence[float]) -> Score:
    """Score felt motion against its target, both (n, 6) and less rest."""
    scale = np.asarray(thresholds)
    error = (felt - target) / scale
    in_band = band(error, "low")
    return Score(
        cue_error=_rms(in_band),
        peak_error=float(np.percentile(np.sqrt(np.mean(in_band**2, axis=1)), 99)),
        shake=_rms(band(error, "high")) - _rms(band(target / scale, "high")),
        rmse=tuple(_rms(channel) for channel in (felt - target).T),
    )


def geometric_mean(values: Iterable[float]) -> float:
    """How cue errors of several drives combine."""
    numbers = list(values)
    return float(math.prod(number ** (1 / len(numbers)) for number in numbers))


def band(signal: Array, side: Band) -> Array:
    """The columns of `signal` through a causal second-order Butterworth filter at the cue band's edge."""
    response = band_response(side)
    return np.column_stack([np.convolve(column, response)[: len(signal)] for column in signal.T])


def band_coefficients(side: Band) -> tuple[Array, Array]:
    """Numerator and denominator of the band filter. Written out, because the service has no scipy."""
    warp = math.tan(math.pi * CUE_BAND * TICK)
    denominator = np.array([1 + math.sqrt(2) * warp + warp**2, 2 * (warp**2 - 1), 1 - math.sqrt(2) * warp + warp**2])
    numerator = np.array([1.0, 2.0, 1.0]) * warp**2 if side == "low" else np.array([1.0, -2.0, 1.0])
    return numerator / denominator[0], denominator / denominator[0]


@cache
def band_response(side: Band) -> Array:
    """The band filter's impulse response."""
    numerator, denominator = band_coefficients(side)
    response = np.zeros(_RESPONSE_TICKS + 2)
    response[2:5] = numerator
    for k in range(2, len(response)):
        response[k] -= denominator[1] * response[k - 1] + denominator[2] * response[k - 2]
    return response[2:]


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
