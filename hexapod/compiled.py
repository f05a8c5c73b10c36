"""CasADi functions called without allocation or conversion, for use in the tick."""

from collections.abc import Mapping
from typing import Any

import casadi
import numpy as np

from hexacue.signals.conventions import Array


class Compiled:
    """A function over fixed flat arrays: write into `inputs`, call `run()`, read `outputs`.

    Matrices are column-major. Pass arrays in `shared` to have an input read from another function's output.
    """

    def __init__(self, function: Any, shared: Mapping[str, Array] | None = None) -> None:
        self.inputs: dict[str, Array] = {
            name: np.full(function.nnz_in(name), function.default_in(index))
            for index, name in enumerate(function.name_in())
        }
        self.inputs.update(shared or {})
        self.outputs: dict[str, Array] = {name: np.zeros(function.nnz_out(name)) for name in function.name_out()}
        self._buffer, self.run = function.buffer()  # `run` holds no reference of its own to the buffer
        for name, values in self.inputs.items():
            self._buffer.set_arg(function.index_in(name), values.data)
        for name, values in self.outputs.items():
            self._buffer.set_res(function.index_out(name), values.data)


def function_of(name: str, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """Named SX symbols in, named dense expressions out, with common subexpressions evaluated once."""
    dense = [casadi.densify(expression) for expression in outputs.values()]
    return casadi.Function(name, list(inputs.values()), dense, list(inputs), list(outputs), {"cse": True})


def compile_expressions(
    name: str, inputs: Mapping[str, Any], outputs: Mapping[str, Any], shared: Mapping[str, Array] | None = None
) -> Compiled:
    return Compiled(function_of(name, inputs, outputs), shared)
