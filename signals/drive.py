"""A drive: the vehicle's motion, a row a tick."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hexacue.signals.conventions import CHANNELS, TICK, Array
from hexacue.signals.exceptions import InputError
from hexacue.signals.table import read_columns, write_columns

ATTITUDE = ("roll", "pitch", "yaw")


@dataclass(frozen=True, eq=False)
class Drive:
    """Row k is the vehicle at k ticks from the start."""

    samples: Array  # (n, 6): specific force in m/s2, gravity included, and body rate in rad/s
    speed: Array | None = None  # (n,) m/s
    attitude: Array | None = None  # (n, 3): roll, pitch and yaw in rad, unwrapped
    name: str = "drive"

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: slice) -> "Drive":
        speed = None if self.speed is None else self.speed[rows]
        attitude = None if self.attitude is None else self.attitude[rows]
        return Drive(self.samples[rows], speed, attitude, self.name)

    @property
    def seconds(self) -> float:
        return len(self) * TICK


def read_drive(path: str | Path) -> Drive:
    """A drive file at any rate, resampled to the tick."""
    path = Path(path)
    columns = read_columns(path, ("t", *CHANNELS), ("speed", *ATTITUDE))
    t = columns["t"] - columns["t"][0]
    if len(t) < 2 or (np.diff(t) <= 0).any():
        raise InputError(f"{path} needs two or more rows, with t rising from each to the next.")
    grid = np.arange(int(t[-1] / TICK + 1e-6) + 1) * TICK
    samples = np.column_stack([np.interp(grid, t, columns[name]) for name in CHANNELS])
    speed = np.interp(grid, t, columns["speed"]) if "speed" in columns else None
    attitude = None
    if all(name in columns for name in ATTITUDE):
        attitude = np.column_stack([np.interp(grid, t, np.unwrap(columns[name])) for name in ATTITUDE])
    return Drive(samples, speed, attitude, path.stem)


def read_drives(paths: list[Path]) -> list[Drive]:
    """The given drive files, and every CSV file in the given folders."""
    drives = []
    for path in paths:
        files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".csv") if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds no .csv drives. Make some with `hexacue generate`.")
        drives += [read_drive(file) for file in files]
    return drives


def write_drive(path: str | Path, drive: Drive, decimals: int = 6) -> None:
    columns = {"t": np.arange(len(drive)) * TICK, **dict(zip(CHANNELS, drive.samples.T, strict=True))}
    if drive.speed is not None:
        columns["speed"] = drive.speed
    if drive.attitude is not None:
        columns.update(zip(ATTITUDE, drive.attitude.T, strict=True))
    write_columns(Path(path), columns, decimals)
