"""Drive a winding road, and send with each sample a preview that is predicted from the road ahead.

hexacue serve --engage &
python examples/road_preview.py
"""

import argparse
import time

import numpy as np

from hexacue.client import Client, predict_preview

SPEED = 15.0  # m/s
AHEAD = np.arange(0.0, 6 * SPEED, 3.0)  # m: six seconds of road
PREVIEW_DT = 0.1  # s

# Your simulator's map: curvature in 1/m, positive to the left, at these distances along the road.
ROAD_DISTANCE = [0, 60, 80, 130, 150, 170, 190, 240, 260]
ROAD_CURVATURE = [0, 0, 0.008, 0.008, 0, 0, -0.009, -0.009, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Send a winding road, with preview, to a Hexacue service.")
    parser.add_argument("--port-base", type=int, default=5560)
    parser.add_argument("--seconds", type=float, default=20.0)
    arguments = parser.parse_args()

    with Client(arguments.port_base, source="road preview", timeout=15) as client:  # time for it to start
        start = time.monotonic()
        for step in range(round(100 * arguments.seconds)):
            t = step / 100
            time.sleep(max(start + t - time.monotonic(), 0))
            curvatures = np.interp(SPEED * t + AHEAD, ROAD_DISTANCE, ROAD_CURVATURE, period=ROAD_DISTANCE[-1])
            # Your vehicle model gives these two.
            force, rate = [0.0, SPEED**2 * curvatures[0], 9.80665], [0.0, 0.0, SPEED * curvatures[0]]
            preview = predict_preview(force, rate, SPEED, AHEAD, curvatures, dt=PREVIEW_DT)
            client.send(t, force, rate, speed=SPEED, preview=preview, preview_dt=PREVIEW_DT)
            if step % 100 == 0:
                print(f"{t:3.0f} s  fy now {force[1]:+.1f} m/s2, expected in 3 s {preview[0][-1, 1]:+.1f} m/s2")


if __name__ == "__main__":
    main()
