"""Minimize a smooth function by L-BFGS (Nocedal and Wright, Numerical Optimization, 7.2)."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # returns the value and its gradient
Correction = tuple[np.ndarray, np.ndarray]  # a step, and the change in the gradient over it
_HISTORY_SIZE = 10
_MAX_HALVINGS = 10


def minimize(objective: Objective, x: np.ndarray, iterations: int, scale: float) -> np.ndarray:
    """Descend from `x`, for at most `iterations` steps, each of which lowers `objective`.

    `scale` estimates the inverse of the second derivative, until a step has measured it.
    """
    history: deque[Correction] = deque(maxlen=_HISTORY_SIZE)
    value, gradient = objective(x)
    for _ in range(iterations):
        step = -_apply_inverse_hessian(gradient, history, scale)
        for _ in range(_MAX_HALVINGS):
            new_value, new_gradient = objective(x + step)
            if new_value < value:
                break
            step /= 2
        else:
            break
        change = new_gradient - gradient
        if (curvature := np.vdot(step, change)) > 0:  # else the next step could go uphill
            history.append((step, change))
            scale = curvature / np.vdot(change, change)
        x, value, gradient = x + step, new_value, new_gradient
    return x


def _apply_inverse_hessian(
    vector: np.ndarray, history: Sequence[Correction], scale: float
) -> np.ndarray:
    """Multiply `vector` by the inverse Hessian that `history` implies: the two-loop recursion."""
    coefficients = []
    for step, change in reversed(history):
        coefficients.append(np.vdot(step, vector) / np.vdot(step, change))
        vector = vector - coefficients[-1] * change
    vector = scale * vector
    for step, change in history:
        vector += (coefficients.pop() - np.vdot(change, vector) / np.vdot(step, change)) * step
    return vector
