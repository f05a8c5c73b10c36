"""The target that `mpc` expects: the preview as far as it goes, and a linear prediction from there."""

import json
from functools import cache

import numpy as np

from hexacue.models.card import SHIPPED
from hexacue.signals.conventions import MAX_PREVIEW, TICK, Array, ticks

# Each channel is predicted from its own past, through low-pass filters with these time constants, in seconds.
SMOOTHING = np.array([0.001, 0.03, 0.08, 0.2, 0.5, 1.3, 4.0, 12.0])
KEEP = np.exp(-TICK / SMOOTHING)[:, None]  # the share of its value that each filter keeps over a tick
COEFFICIENTS = SHIPPED / "mpc-forecast.json"

_LONGEST = ticks(MAX_PREVIEW)
_KERNELS = (1 - KEEP) * KEEP ** np.arange(_LONGEST)[::-1]


class Forecaster:
    def __init__(self, horizon: int) -> None:
        self._table = _table(horizon)
        self._expected = np.zeros((horizon + 1, 6))
        self._past, self._misses = np.zeros((2, len(SMOOTHING), 6))
        self._promise: Array | None = None

    def update(self, target: Array, preview: Array) -> Array:
        """Take in a tick, and return the targets expected 0 to `horizon` ticks from it, until the next call."""
        expected, known = self._expected, min(len(preview), _LONGEST)
        self._past = past = target + KEEP * (self._past - target)
        expected[0] = target
        if known:
            # A preview that has been wrong will go on being wrong in much the same way.
            miss = 0.0 if self._promise is None else target - self._promise
            self._misses = miss + KEEP * (self._misses - miss)
            expected[1 : known + 1] = preview[:known] + self._predict(self._misses, known)
            past = KEEP**known * past + _KERNELS[:, -known:] @ expected[1 : known + 1]
        else:
            self._misses *= KEEP
        self._promise = preview[0].copy() if known else None
        expected[known + 1 :] = self._predict(past, len(expected) - known - 1)
        return expected

    def _predict(self, filtered: Array, count: int) -> Array:
        return (self._table[:, :count] @ filtered.T[:, :, None])[:, :, 0].T


@cache
def _table(horizon: int) -> Array:
    """Shape (channel, 1 to `horizon` ticks ahead, filter)."""
    stored = json.loads(COEFFICIENTS.read_text())
    ahead = np.arange(1, horizon + 1)
    rows = [[np.interp(ahead, stored["leads"], weights) for weights in channel] for channel in stored["weights"]]
    return np.ascontiguousarray(np.swapaxes(rows, 1, 2))
