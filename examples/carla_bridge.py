"""Send the motion of CARLA's hero vehicle to a service. It has never been run against CARLA itself.

Start CARLA and a vehicle whose role_name is "hero", as its manual_control.py makes. Then:

python examples/carla_bridge.py
"""

import argparse
import math
import queue
from typing import Any

from hexacue.client import Client

HEAD = (0.0, -0.4, 1.2)  # m from the vehicle's origin, in CARLA's axes: forward, right, up


def convert(imu: Any) -> dict[str, Any]:
    """A carla.IMUMeasurement as arguments of `Client.send`. CARLA is left-handed, and includes gravity."""
    force, rate, rotation = imu.accelerometer, imu.gyroscope, imu.transform.rotation
    return {
        "t": imu.timestamp,
        "force": [force.x, -force.y, force.z],
        "rate": [-rate.x, rate.y, -rate.z],
        "attitude": [math.radians(rotation.roll), -math.radians(rotation.pitch), -math.radians(rotation.yaw)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Send the motion of CARLA's hero vehicle to a Hexacue service.")
    parser.add_argument("--port-base", type=int, default=5560)
    parser.add_argument("--carla-host", default="127.0.0.1")
    parser.add_argument("--carla-port", type=int, default=2000)
    arguments = parser.parse_args()

    import carla

    world = carla.Client(arguments.carla_host, arguments.carla_port).get_world()
    world.wait_for_tick()  # until then, a new client may see no actors
    heroes = [car for car in world.get_actors().filter("vehicle.*") if car.attributes.get("role_name") == "hero"]
    if not heroes:
        raise SystemExit('CARLA has no vehicle whose role_name is "hero". Spawn one first.')
    blueprint = world.get_blueprint_library().find("sensor.other.imu")
    sensor = world.spawn_actor(blueprint, carla.Transform(carla.Location(*HEAD)), attach_to=heroes[0])
    readings: queue.SimpleQueue[Any] = queue.SimpleQueue()  # CARLA calls back on threads of its own
    try:
        sensor.listen(readings.put)
        with Client(arguments.port_base, source="carla") as client:
            while True:
                client.send(**convert(readings.get()))  # the service drops the huge readings of a spawn
    except KeyboardInterrupt:
        pass
    finally:
        sensor.stop()
        sensor.destroy()


if __name__ == "__main__":
    main()
