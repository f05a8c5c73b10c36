"""Send a slalom to a service, and print where the platform goes.

hexacue serve --engage &
python examples/slalom.py
"""

import argparse
import math

from hexacue.client import Client

SPEED = 15.0  # m/s


def main() -> None:
    parser = argparse.ArgumentParser(description="Send a slalom to a Hexacue service.")
    parser.add_argument("--port-base", type=int, default=5560)
    parser.add_argument("--seconds", type=float, default=20.0)
    arguments = parser.parse_args()

    with Client(arguments.port_base, source="slalom", timeout=15) as client:  # time for it to start
        for step in range(round(100 * arguments.seconds)):
            setpoint = client.receive()  # one comes every 10 ms, which paces this loop
            t = step / 100
            leftward = 2.0 * math.sin(math.tau * t / 4)
            client.send(t, force=[0.0, leftward, 9.80665], rate=[0.0, 0.0, leftward / SPEED], speed=SPEED)
            if step % 50 == 0:
                _, y, _, roll, _, _ = setpoint.pose
                print(f"{t:5.1f} s  {setpoint.state:9} y {1000 * y:+5.0f} mm  roll {math.degrees(roll):+5.1f} deg")


if __name__ == "__main__":
    main()
