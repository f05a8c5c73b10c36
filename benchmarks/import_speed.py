"""The processor time and memory that `hexacue import` takes for an hour at 1 kHz.

python benchmarks/import_speed.py
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from hexacue.signals.conventions import GRAVITY

HEADER = "time,ax (g),ay (g),az (g),gx (deg/s),gy (deg/s),gz (deg/s),speed (km/h)"
RATE, MINUTES = 1000, 60


def write_log(path: Path) -> None:
    """A minute at a time, because a child process starts with its parent's peak memory as its own."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(HEADER + "\n")
        for minute in range(MINUTES):
            t = 60 * minute + np.arange(60 * RATE) / RATE
            speed, turn = 18 + 5 * np.sin(0.45 * t), 0.2 * np.sin(0.65 * t)
            forces = np.array([2.25 * np.cos(0.45 * t), speed * turn, np.full(len(t), GRAVITY)]) / GRAVITY
            sensors = np.vstack([forces, np.degrees(np.outer([0, 0, 1], turn))]) + random.normal(0, 0.02, (6, len(t)))
            rows = np.column_stack([t, *sensors, 3.6 * speed])
            file.write((",".join(["%.4f"] * 8) + "\n") * len(t) % tuple(rows.ravel().tolist()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        write_log(log)
        subprocess.run([sys.executable, "-m", "hexacue", "import", "log.csv", "-o", "out.csv"], cwd=folder, check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"{log.stat().st_size / 1e6:.0f} MB in {used.ru_utime + used.ru_stime:.1f} s of processor time, "
            f"with {used.ru_maxrss * 1024 / 1e6:.0f} MB of memory"
        )


if __name__ == "__main__":
    main()
