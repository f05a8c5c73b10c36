"""Drivers' feet: the force that they ask of engine and brakes, decided ten times a second."""

import math
from collections import deque

import numpy as np
from numpy.random import Generator

from hexacue.offline.generate.chance import log_uniform, moments, wander
from hexacue.offline.generate.road import SPACING, Road
from hexacue.offline.generate.vehicle import Vehicle
from hexacue.signals.conventions import GRAVITY

DECISION = 0.1  # s between decisions
_SIGHT = 600  # road points that a driver looks ahead


class RoadDriver:
    """Cruises with the traffic, lifts off, and brakes once the deceleration needed ahead reaches a habitual level.

    The foot moves intermittently, when enough error has built up.
    `aggression` runs from 0, calm, to 1.
    """

    def __init__(self, random: Generator, road: Road, vehicle: Vehicle, aggression: float, seconds: float) -> None:
        self._random, self._road, self._vehicle = random, road, vehicle
        self._launch = (1.25 + 2.0 * aggression) * random.uniform(0.85, 1.15)
        self._braking = (1.2 + 1.5 * aggression) * random.uniform(0.85, 1.15)
        self._foot = (0.24 - 0.1 * aggression) * random.uniform(0.75, 1.3)
        self._patience = log_uniform(random, 0.04, 0.25)  # m/s of speed error that builds up before the foot moves

        cornering = (1.8 + 3.6 * aggression) * np.exp(0.13 * wander(random, len(road.limit), 100 / SPACING))
        bend = np.abs(road.curvature) + 1e-6
        # People accept less sideways force the faster they go.
        cornering /= 1 + cornering / bend / 35**2
        self._allowed = np.minimum(road.limit * (0.92 + 0.25 * aggression), np.sqrt(cornering / bend))
        self._ahead = (np.arange(_SIGHT) + 1) * SPACING

        count = int(seconds / DECISION) + 2
        traffic = log_uniform(random, 0.2, 1.6) * wander(random, count, random.uniform(4, 12) / DECISION)
        self._traffic = traffic.tolist()
        self._misjudgement: list[float] = (random.uniform(0.1, 0.25) * wander(random, count, 1.0 / DECISION)).tolist()
        fidget = wander(random, count, 2.5 / DECISION) + random.uniform(0.3, 1) * wander(random, count, 0.6 / DECISION)
        self._fidget: list[float] = (log_uniform(random, 0.08, 0.35) * fidget).tolist()
        self._emergencies = deque(moments(random, seconds, 1600 - 1000 * aggression).tolist())
        self._stops = deque(road.stops)
        self._leave_at: float | None = None
        self._emergency_until = 0.0
        self._slowing = self._stopping = False
        self._evidence = self._aim = self._force = 0.0
        self.lag = self._foot
        self._new_manoeuvre()

    def decide(self, time: float, distance: float, speed: float) -> float:
        """The forward specific force to ask for, in m/s2. `lag` then holds how quickly the foot gets there."""
        step, point = round(time / DECISION), int(distance / SPACING)
        slope = GRAVITY * float(self._road.grade[point])
        if self._waiting(time, distance, speed):
            self._force = self._aim = slope - 0.1
            return self._force
        if self._emergency(time, speed):
            return self._force

        wanted = slope + self._wanted_acceleration(step, distance, speed, slope)
        self._evidence = 0.93 * self._evidence + (wanted - self._aim) * DECISION
        if abs(self._evidence) > self._patience * (0.4 if self._slowing else 1.0) or speed < 1:
            self._aim, self._evidence = wanted, 0.0
        # A pedal is pressed gradually, and let go twice as quickly.
        change = self._aim - self._force
        most = self._jerk * DECISION * (2 if change * (self._force - slope) < 0 else 1) * max(1.0, abs(change) / 2)
        self._force += min(most, max(-most, change))
        return self._force

    def _wanted_acceleration(self, step: int, distance: float, speed: float, slope: float) -> float:
        for_limits, for_stop = self._needed_decelerations(distance, speed)
        needed, threshold = max(for_limits, for_stop), self._threshold * min(1.0, 0.5 + speed / 14)
        self._stopping |= for_stop > (0.7 if self._slowing else 1.0) * threshold
        if self._slowing and needed < 0.3 * threshold and not self._stopping:
            self._slowing = False
            self._new_manoeuvre()
        self._slowing |= needed > threshold
        error = self._misjudgement[step]
        if self._slowing:
            # The brake eases off towards a standstill, though seldom enough to hide the stop.
            most = min(self._last_bite + 0.9 * speed, 1.2 + 1.2 * self._threshold)
            return -min(max(needed * (self._firmness + error), self._last_bite * self._stopping), most)

        coasting = -self._vehicle.engine_braking * min(1.0, speed / 6) - self._vehicle.drag * speed**2 - slope
        wanted = self._cruise(int(distance / SPACING), speed, self._traffic[step]) * (1 + error)
        wanted += self._fidget[step] * min(1.0, speed / 6)
        urgency = max(0.0, needed) / (self._lift * threshold)
        if urgency > 1 and speed > 3:
            return min(wanted, max(coasting, -0.6 * needed))
        if coasting - 0.3 < wanted < coasting and speed > 3:
            return coasting  # not worth moving the foot to the brake
        return min(wanted, wanted * max(0.0, 1 - urgency**2))

    def _new_manoeuvre(self) -> None:
        """Nobody brakes or pulls away the same way twice."""
        random = self._random
        self._threshold = min(3.5, self._braking * random.lognormal(0, 0.22))
        self._eagerness = self._launch * random.lognormal(0, 0.2)
        self._jerk = 0.95 * self._launch * random.lognormal(0, 0.35)
        self._firmness = random.uniform(0.85, 1.15)
        self._last_bite = random.uniform(0.25, 0.7) * self._threshold
        self._lift = random.uniform(0.6, 1.0)
        self.lag = self._foot * random.lognormal(0, 0.25)

    def _waiting(self, time: float, distance: float, speed: float) -> bool:
        """Whether the car stands at a stop. Leaves it once the wait is over."""
        if speed > 0 or not self._stops or not (self._stopping or self._stops[0].distance - distance < 1):
            return False
        if self._leave_at is None:
            self._leave_at = time + self._stops[0].wait
        if time < self._leave_at:
            return True
        self._stops.popleft()
        self._leave_at, self._slowing, self._stopping = None, False, False
        self._new_manoeuvre()
        return False

    def _emergency(self, time: float, speed: float) -> bool:
        if self._emergencies and time >= self._emergencies[0] and speed > 7:
            self._emergencies.popleft()
            self._force = -self._vehicle.grip * self._random.uniform(0.45, 0.95)
            self._emergency_until = time + self._random.uniform(0.3, 1.2) * min(speed, 16) / -self._force + 0.2
            self.lag = self._random.uniform(0.06, 0.14)
        elif self._emergency_until and time >= self._emergency_until:
            self._emergency_until, self._aim = 0.0, 0.0
            self._force *= 0.3
            self._new_manoeuvre()
        return time < self._emergency_until

    def _needed_decelerations(self, distance: float, speed: float) -> tuple[float, float]:
        """The steady decelerations that meet every limit ahead, and the next stop, allowing for the foot's lag."""
        pressing = max(0.0, self._force + self._threshold) / (2 * self._jerk + 2)
        reaction = (2 * self.lag + pressing) * speed
        allowed = self._allowed[int((distance + reaction) / SPACING) :][:_SIGHT]
        room = np.maximum(self._ahead[: len(allowed)], 1.0 * speed + 1)
        gap = self._stops[0].distance - distance - reaction if self._stops else math.inf
        return float(((speed**2 - allowed**2) / (2 * room)).max()), speed**2 / (2 * max(gap, 0.3 * speed, 0.05))

    def _cruise(self, point: int, speed: float, traffic: float) -> float:
        """The acceleration towards the speed that road and traffic allow."""
        allowed = float(self._allowed[point : point + 2 + int(1.5 * speed / SPACING)].min())
        target = allowed + (traffic - 0.5) * min(1.0, allowed / 14)
        eagerness = self._eagerness / (1 + (speed / 17) ** 2) + 0.15
        return eagerness * math.tanh((target - speed) / (eagerness * (1.6 + speed / 9)))


class RacingDriver:
    """Flat out, or on the edge of the friction ellipse: brakes hard and late, and trails off towards the apex."""

    def __init__(self, random: Generator, road: Road, vehicle: Vehicle, aggression: float, seconds: float) -> None:
        self._road, self._vehicle = road, vehicle
        self.lag = random.uniform(0.05, 0.11)
        self._traction = random.uniform(0.45, 0.65)  # the driven wheels' share of the grip
        self._unsteadiness = (random.uniform(0.04, 0.13) * wander(random, int(seconds / DECISION) + 2, 4)).tolist()
        self._force = 0.0
        self._throttle_rate = log_uniform(random, 4, 14)  # m/s3

        count = len(road.limit)
        commitment = np.minimum(1.0, 0.77 + 0.21 * aggression + 0.04 * wander(random, count, 200 / SPACING))
        braking = random.uniform(0.65, 0.95) * np.exp(0.08 * wander(random, count, 200 / SPACING))
        bend = np.abs(road.curvature) / commitment
        squares = np.minimum(road.limit**2, vehicle.grip / np.maximum(bend - vehicle.downforce, 1e-6)).tolist()
        self._bend, brakes = bend.tolist(), (braking * commitment).tolist()
        for point in range(count - 2, -1, -1):
            after = squares[point + 1]
            if after < squares[point]:
                deceleration = brakes[point] * self._spare_grip(point, after) + vehicle.drag * after
                squares[point] = min(squares[point], after + 2 * SPACING * deceleration)
        self._allowed_squares: list[float] = squares

    def decide(self, time: float, distance: float, speed: float) -> float:
        """The forward specific force to ask for, in m/s2."""
        if time < self._road.stops[0].wait:
            return 0.0
        vehicle, point = self._vehicle, int(distance / SPACING)
        reach = 2 + int(speed * (0.3 + 2 * self.lag) / SPACING)
        wanted = (self._allowed_squares[point + reach] - speed**2) / (2 * reach * SPACING)
        wanted += GRAVITY * float(self._road.grade[point])
        drag = vehicle.drag * speed**2
        unsteadiness = 1 + self._unsteadiness[round(time / DECISION)]
        traction = self._traction * self._spare_grip(point, speed**2) * unsteadiness
        brakes = vehicle.grip + vehicle.downforce * speed**2
        squeezed = max(self._force, 0.0) + self._throttle_rate * DECISION
        self._force = min(max(wanted * unsteadiness, -brakes - drag), traction - drag + 0.5, squeezed)
        return self._force

    def _spare_grip(self, point: int, speed_square: float) -> float:
        """What cornering leaves for braking or driving. People use a shape between the ellipse and a diamond."""
        grip = self._vehicle.grip + self._vehicle.downforce * speed_square
        used = min(1.0, speed_square * self._bend[point] / grip)
        return grip * math.pow(1 - math.pow(used, 1.6), 1 / 1.6)
