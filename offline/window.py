"""The optimal control problem over a fixed number of stages, built once and solved by fatrop."""

from typing import Any

import casadi
import numpy as np
from scipy import sparse

from hexacue.hexapod.geometry import Platform
from hexacue.models.control_problem import CONTROLS, REFERENCES, STATES, limit_shares, residuals, transition
from hexacue.signals.conventions import TICK, Array
from hexacue.signals.profile import Profile

_WIDTH = STATES + CONTROLS  # a knot's variables: its state, and the jerk that leaves it
_RESTING = _WIDTH - 6  # all of those but the pose
_FATROP = {
    "print_level": 0,
    "max_iter": 500,
    "tolerance": 1e-2,
    "constr_viol_tol": 1e-4,
    "mu_init": 0.02,
    "linsol_it_ref": False,
}
_JERK_WEIGHT = 1e-7  # keeps the solution unique when a profile puts no weight on some axis


class Window:
    """From a given state to rest, in `stages` stages of `ticks` ticks each."""

    def __init__(self, platform: Platform, profile: Profile, stages: int, ticks: int) -> None:
        knot, reference = casadi.SX.sym("knot", _WIDTH), casadi.SX.sym("reference", REFERENCES)
        state, jerk = knot[:STATES], knot[STATES:]
        shares, share_slopes = limit_shares(platform, knot, ticks * TICK)
        cost = casadi.sumsqr(residuals(platform, profile, state, reference)) + _JERK_WEIGHT * casadi.sumsqr(jerk)
        linear, self._start_rows, limit_rows = _linear_constraints(stages, ticks, shares.numel())
        self._bound = np.zeros(linear.size1())
        self._bound[limit_rows] = 1
        # The start is given, so a limit on it alone could only make a rounding error fatal.
        self._bound[limit_rows[0, ~np.array(casadi.which_depends(shares, jerk, 1, True))]] = 2

        problem, derivatives = _whole_problem(knot, reference, cost, shares, share_slopes, linear, limit_rows)
        options = {
            "structure_detection": "manual",
            "N": stages,
            "nx": [STATES] * (stages + 1),
            "nu": [CONTROLS] * (stages + 1),
            "ng": (shares.numel() + np.array([STATES, *[0] * (stages - 1), _RESTING])).tolist(),
            "equality": (self._bound == 0).tolist(),
            "cache": {function.name(): function for function in derivatives},
            "fatrop": _FATROP,
            "print_time": False,
            "show_eval_warnings": False,
            "calc_lam_p": False,
        }
        self._solver = casadi.nlpsol("window", "fatrop", problem, options)

    def solve(self, start: Array, references: Array) -> Array | None:
        """Each stage's jerk, given a reference for each knot. None if the solver fails."""
        middle = np.zeros(len(self._bound))
        middle[self._start_rows] = start
        result = self._solver(p=references.ravel(), lbg=middle - self._bound, ubg=middle + self._bound)
        knots = np.asarray(result["x"]).reshape(-1, _WIDTH)
        return knots[:-1, STATES:] if self._solver.stats()["success"] and np.isfinite(knots).all() else None


def _linear_constraints(stages: int, ticks: int, limits: int) -> tuple[Any, Any, Any]:
    """The matrix of the dynamics, the start and the final rest; the start's rows; and each knot's rows for limits.

    fatrop wants each knot's rows together, with the dynamics first.
    """
    step = sparse.csr_array(np.hstack([*(-matrix for matrix in transition(ticks)), np.eye(STATES)]))
    columns = (stages + 1) * _WIDTH

    def rows_from(column: int, count: int) -> Any:
        return sparse.eye_array(count, columns, k=column)

    blocks, limit_rows, height = [], [], 0
    for knot in range(stages + 1):
        leading = (
            step @ rows_from(knot * _WIDTH, step.shape[1])
            if knot < stages
            else rows_from(-_RESTING % columns, _RESTING)
        )
        if knot == 0:
            leading = sparse.vstack([leading, rows_from(0, STATES)])
        blocks += [leading, sparse.csr_array((limits, columns))]
        height += leading.shape[0] + limits
        limit_rows.append(range(height - limits, height))
    return casadi.DM(sparse.csc_matrix(sparse.vstack(blocks))), slice(STATES, 2 * STATES), np.array(limit_rows)


def _whole_problem(
    knot: Any, reference: Any, cost: Any, shares: Any, share_slopes: Any, linear: Any, limit_rows: Any
) -> tuple[dict[str, Any], list[Any]]:
    """The problem for `nlpsol`, and its derivatives.

    They are put together from one knot's. Left to itself, CasADi takes far longer both to build and to run them.
    The Hessian leaves out the limits' curvature, which is costly and saves no iterations. The cost's must stay in:
    without it the steps oscillate when the target is far out of reach.
    """
    count, rows = len(limit_rows), limit_rows.ravel().tolist()
    x, p = casadi.MX.sym("x", count * _WIDTH), casadi.MX.sym("p", count * REFERENCES)
    scale, duals = casadi.MX.sym("scale"), casadi.MX.sym("duals", linear.size1())
    multipliers = casadi.SX.sym("multipliers", shares.numel())

    def at_knots(expression: Any, weights: Any = 0) -> Any:
        function = casadi.Function("knot", [knot, reference, multipliers], [expression], {"cse": True})
        return function.map(count)(x.reshape((-1, count)), p.reshape((-1, count)), weights)

    def diagonal(expression: Any, block_rows: Any, height: int) -> Any:
        blocks = at_knots(expression)
        row, column = map(np.array, blocks.sparsity().get_triplet())
        places = casadi.Sparsity.triplet(height, x.numel(), block_rows[column // _WIDTH, row].tolist(), column.tolist())
        return casadi.sparsity_cast(blocks, places)

    constraints = linear @ x + casadi.DM.eye(linear.size1())[:, rows] @ casadi.vec(at_knots(shares))
    jacobian = linear + diagonal(share_slopes, limit_rows, linear.size1())
    gradient = casadi.vec(at_knots(casadi.densify(casadi.gradient(cost, knot))))
    pull = at_knots(casadi.densify(casadi.jtimes(shares, knot, multipliers, True)), duals[rows].reshape((-1, count)))
    hessian = diagonal(casadi.hessian(cost, knot)[0], np.arange(x.numel()).reshape(count, -1), x.numel())
    return {"x": x, "p": p, "f": casadi.sum2(at_knots(cost)), "g": constraints}, [
        casadi.Function("nlp_grad_f", [x, p], [gradient], ["x", "p"], ["grad_f_x"]),
        casadi.Function("nlp_jac_g", [x, p], [constraints, jacobian], ["x", "p"], ["g", "jac_g_x"]),
        casadi.Function(
            "nlp_hess_l",
            [x, p, scale, duals],
            [scale * gradient + linear.T @ duals + casadi.vec(pull), scale * hessian],
            ["x", "p", "lam_f", "lam_g"],
            ["grad_gamma_x", "hess_gamma_x_x"],
        ),
    ]
