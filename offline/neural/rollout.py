"""The policy driving the platform through a window, and what that costs."""

import os
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.linalg import toeplitz

from hexacue.hexapod import equations
from hexacue.hexapod.envelope import Envelope
from hexacue.hexapod.geometry import Platform
from hexacue.hexapod.stop import excursion_limits
from hexacue.models.cost import stage_cost
from hexacue.models.lookahead import BLOCKS
from hexacue.models.neural import PRESENT
from hexacue.offline.neural import features, policy
from hexacue.offline.neural.episodes import Window
from hexacue.signals.conventions import TICK, Array
from hexacue.signals.profile import Profile
from hexacue.signals.scoring import band_response

_VIBRATION_SHARE = float(os.environ.get("VIB", 0.15))  # of the weight in the cue band that error above it gets
_SOFT_SHARE = float(os.environ.get("SOFT", 0.9))  # of each limit, where its penalty starts
_LIMIT_WEIGHT = float(os.environ.get("LW", 30))


class Carry(NamedTuple):
    """Where each stream stands between windows."""

    state: jax.Array  # (streams, 12)
    memory: jax.Array  # (rows, streams, 6)

    @classmethod
    def at_rest(cls, streams: int) -> "Carry":
        return cls(jnp.zeros((streams, policy.STATE)), jnp.zeros((features.SMOOTHED + features.LEVELS, streams, 6)))


class Seen(NamedTuple):
    """A window as the policy and the cost see it, with time as the first axis."""

    signals: jax.Array
    context: jax.Array
    target: jax.Array  # in the middle of each step
    start: Carry
    memory_after: jax.Array  # once the streams have advanced


@dataclass(frozen=True)
class Rollout:
    """Steps of `stride` ticks. The policy learns from its first `advance` ticks.

    It then runs on for `tail` ticks without learning, only to show what those actions led to. Otherwise it would
    learn to spend the whole workspace at the end of every window.
    """

    platform: Platform
    profile: Profile
    stride: int
    advance: int
    tail: int

    def see(self, carry: Carry, window: Window) -> Seen:
        going = 1 - jnp.asarray(window.fresh)[:, None]
        carry = Carry(carry.state * going, carry.memory * going)
        wanted, target, miss, changes, attitude, facts = (jnp.moveaxis(field, 0, 1) for field in window[:6])
        length, streams, _ = miss.shape
        memory = features.run_bank(
            carry.memory.reshape(-1, streams * 6), target.reshape(length, -1), miss.reshape(length, -1)
        ).reshape(length, -1, streams, 6)
        stage = PRESENT.start // 6
        present = self._coarse(jnp.concatenate([carry.memory[None, stage], memory[:-1, stage]]))
        changes = changes - (facts[..., :BLOCKS] * np.eye(BLOCKS)[0])[..., None] * present[:, :, None]
        signals, context = features.features(
            jnp.moveaxis(self._coarse(memory), 1, 2), self._coarse(target), changes, attitude[..., :2], facts
        )
        return Seen(signals, context, self._coarse((wanted[:-1] + wanted[1:]) / 2), carry, memory[self.advance - 1])

    def loss(
        self, parameters: policy.Parameters, frame: policy.Frame, seen: Seen, window: Window
    ) -> tuple[jax.Array, tuple[Carry, jax.Array]]:
        """The weighted mean cost, the streams after `advance` ticks, and the part of the cost that is for limits."""
        net, split = policy.layers(parameters, frame), self.advance // self.stride
        middle, learning = self._drive(net, frame, seen.start.state, seen.signals[:split], seen.context[:split])
        _, tail = self._drive(jax.lax.stop_gradient(net), frame, middle, seen.signals[split:], seen.context[split:])
        rows = jnp.moveaxis(jnp.concatenate([learning, tail]), -1, 0)
        pose, velocity, acceleration = rows[:6], rows[6:12], rows[12:]
        pose, velocity = equations.advance(pose, velocity, acceleration, self._seconds / 2)
        cost = self._cost(pose, velocity, acceleration, seen.target, jnp.asarray(window.attitude)).mean(axis=0)
        penalty = _LIMIT_WEIGHT * self._limit_penalty(pose).mean(axis=0)
        total = (cost + penalty) * window.weight
        # A stream that has gone astray must not drown out the others.
        loss = jnp.mean(20 * jnp.log1p(total / 20))
        box = np.concatenate([self.platform.pose_limit, np.full(6, 3 * self.platform.leg.speed)])
        return loss, (Carry(jnp.clip(middle, -box, box), seen.memory_after), jnp.mean(penalty * window.weight))

    @property
    def _seconds(self) -> float:
        return self.stride * TICK

    def _coarse(self, values: jax.Array) -> jax.Array:
        return values.reshape(-1, self.stride, *values.shape[1:]).mean(axis=1)

    def _drive(
        self, net: policy.Layers, frame: policy.Frame, state: jax.Array, signals: jax.Array, context: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        box = 2 * np.concatenate([self.platform.pose_limit, np.full(6, 3 * self.platform.leg.speed)])

        def step(state: jax.Array, encoded: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
            acceleration = policy.act(net, frame, state, encoded)
            after = jnp.hstack(equations.advance(state[:, :6], state[:, 6:], acceleration, self._seconds))
            return jnp.clip(after, -box, box), jnp.hstack([state, acceleration])

        return jax.lax.scan(step, state, policy.encode(net, frame, signals, context))

    def _cost(
        self, pose: jax.Array, velocity: jax.Array, acceleration: jax.Array, target: jax.Array, attitude: jax.Array
    ) -> jax.Array:
        motion = (list(pose), list(velocity), list(acceleration))
        error = jnp.stack(equations.felt(jnp, self.platform, *motion)) - jnp.moveaxis(target, -1, 0)
        in_band = jnp.einsum("ts,csb->ctb", self._band_matrix(len(target)), error)
        size = jnp.sqrt(_VIBRATION_SHARE * error**2 + (1 - _VIBRATION_SHARE) * in_band**2 + 1e-12)
        roll, pitch, known = attitude.T
        tilt_error = [known * (pose[3] - roll), known * (pose[4] - pitch), 0.0]
        return jnp.asarray(stage_cost(self.profile, list(size), *motion, tilt_error))

    def _band_matrix(self, steps: int) -> Array:
        response = np.pad(band_response("low"), (0, steps * self.stride))[: steps * self.stride : self.stride]
        return np.asarray(toeplitz(response / response.sum(), np.zeros(steps)))

    def _limit_penalty(self, pose: jax.Array) -> jax.Array:
        """How far the motion leaves a slightly smaller copy of the guard's envelope."""
        platform, leg, envelope = self.platform, self.platform.leg, Envelope(self.platform)
        legs = jnp.stack(equations.leg_lengths(jnp, platform, list(pose))) - leg.mid_length
        place = jnp.concatenate([legs, pose])
        speed = (place[:, 2:] - place[:, :-2]) / (2 * self._seconds)
        push, place = jnp.diff(place, 2, axis=1) / self._seconds**2, place[:, 1:-1]
        walls = _SOFT_SHARE * excursion_limits(platform)[:, None, None]
        excess = [
            side * push - envelope.most_before_end(jnp, walls - side * place, side * speed, envelope.gentle_braking)
            for side in (1, -1)
        ]
        for limit, axes in ((leg.speed, slice(0, 6)), (envelope.occupant.angular_rate, slice(9, 12))):
            excess += [
                side * push[axes] - envelope.most_before_speed(_SOFT_SHARE * limit - side * speed[axes])
                for side in (1, -1)
            ]
        excess.append(abs(push[:6]) - _SOFT_SHARE * leg.acceleration)
        # Differencing poses has already averaged each two steps' accelerations, which hides some jerk.
        jerk = jnp.diff(push[:6], axis=1, prepend=push[:6, :1]) / self.stride
        excess.append(10 * (abs(jerk) - 0.4 * leg.jerk * TICK))
        shares = [jax.nn.relu(part) / leg.acceleration for part in excess]
        return jnp.asarray(sum((jnp.sqrt(1 + share**2) - 1).sum(axis=0) * 2 for share in shares))
