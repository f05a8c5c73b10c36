"""Fit the linear prediction that `mpc` uses beyond its preview, on generated drives, and replace the shipped one."""

import json

import numpy as np
from scipy.signal import lfilter

from hexacue.models.mpc_forecast import COEFFICIENTS, KEEP
from hexacue.offline.generate import training_drives
from hexacue.signals.conventions import REST, Array
from hexacue.signals.files import write_text
from hexacue.signals.scoring import band

MINUTES, SEED = 160, 7
LEADS = [1, 3, 6, 10, 20, 35, 50, 75, 100, 150, 200, 300, 450, 700]  # ticks
RIDGE = 1e-4


def regression_rows(signal: Array) -> tuple[Array, Array]:
    """Filtered pasts and their futures. Scaled so that a calm drive counts as much as a wild one."""
    signal = signal / max(band(signal[:, None], "low").std(), 1e-3)
    pasts = np.column_stack([lfilter([1 - keep], [1, -keep], signal) for keep in KEEP[:, 0]])
    now = np.arange(0, len(signal) - LEADS[-1], 3)
    return pasts[now], signal[now[:, None] + LEADS]


def fit(signals: list[Array]) -> Array:
    pasts, futures = (np.vstack(part) for part in zip(*map(regression_rows, signals), strict=True))
    return np.linalg.solve(pasts.T @ pasts + RIDGE * len(pasts) * np.eye(len(KEEP)), pasts.T @ futures)


def main() -> None:
    drives = training_drives(MINUTES * 60, SEED)
    weights = [fit([(drive.samples - REST)[:, channel] for drive in drives]).round(4).tolist() for channel in range(6)]
    recipe = "python benchmarks/fit_mpc_forecast.py"
    write_text(COEFFICIENTS, json.dumps({"recipe": recipe, "leads": LEADS, "weights": weights}) + "\n")


if __name__ == "__main__":
    main()
