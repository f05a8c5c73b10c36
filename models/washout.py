"""The classical washout: the network's rival, and the service's fallback on any platform."""

import casadi
import numpy as np

from hexacue.hexapod.compiled import compile_expressions
from hexacue.hexapod.state import State
from hexacue.models.algorithm import Algorithm, Demand, Setup
from hexacue.models.washout_filter import MEMORY, settled_memory, washout_tick
from hexacue.models.washout_tuning import WashoutTuning, read_tuning, scaled_tuning, tuning_path
from hexacue.signals.conventions import Array, ticks

_HANDOVER_TICKS = ticks(0.6)
# The weight that the acceleration taken over still has, by the ticks left: it starts and ends with no slope.
_HANDOVER = (1 - np.cos(np.linspace(0, np.pi, _HANDOVER_TICKS + 1))) / 2


class Washout(Algorithm):
    """Onsets by translation and rotation, sustained force by tilt, and a return to neutral. Ignores preview."""

    def __init__(self, setup: Setup, tuning: WashoutTuning | None = None) -> None:
        """`tuning` takes the place of any model file."""
        if tuning is None:
            self.model_path = tuning_path(setup)
            tuning = read_tuning(self.model_path, setup) if self.model_path else scaled_tuning(setup.platform)
        self._parameters = tuning.model_dump()
        sizes = {"memory": MEMORY, "target": 6, "pose": 6, "velocity": 6}
        symbols = {name: casadi.SX.sym(name, size) for name, size in sizes.items()}
        acceleration, memory = washout_tick(casadi, setup.platform, self._parameters, **symbols)
        outputs = {"acceleration": casadi.vertcat(*acceleration), "next_memory": casadi.vertcat(*memory)}
        self._tick = compile_expressions("washout", symbols, outputs)
        self._mismatch: Array = np.zeros(6)
        self.reset(State.at_rest())

    def reset(self, state: State) -> None:
        self._tick.inputs["memory"][:] = 0
        self._handover_left = _HANDOVER_TICKS if np.any(state) else 0

    def propose(self, demand: Demand, state: State) -> Array:
        inputs, outputs = self._tick.inputs, self._tick.outputs
        taking_over = self._handover_left == _HANDOVER_TICKS
        if taking_over:
            inputs["memory"][:] = settled_memory(np, self._parameters, demand.target.tolist(), state.pose.tolist())
        inputs["target"][:] = demand.target
        inputs["pose"][:] = state.pose
        inputs["velocity"][:] = state.velocity
        self._tick.run()
        inputs["memory"][:] = outputs["next_memory"]
        if not self._handover_left:
            return outputs["acceleration"].copy()
        if taking_over:
            self._mismatch = state.acceleration - outputs["acceleration"]
        weight = float(_HANDOVER[self._handover_left])
        self._handover_left -= 1
        return outputs["acceleration"] + weight * self._mismatch
