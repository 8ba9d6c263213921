"""An evaluator's gradient against finite differences of its output."""

from collections.abc import Callable

import numpy as np

from tdleaf.models.evaluator.calls import board_of, described, evaluator_of, plain_function
from tdleaf.models.evaluator.weights import initial_weights
from tdleaf.plugins.plugin import Plugin

TOLERANCE = 1e-3
# Small nudges suit corners, as a ReLU has. Large ones suit sums that are kept as float32.
_NUDGES = (1e-6, 1e-4, 1e-3, 1e-2)
_NOISE = 0.05  # on the starting weights, since zeros could hide a term
_DIRECTIONS = 2


def check_gradient(plugin: Plugin, steps: np.ndarray) -> float:
    """The largest relative error at these positions. Past `TOLERANCE`, it raises an error."""
    rng, start = np.random.default_rng(0), initial_weights(plugin, seed=0)
    evaluator_of(plugin)  # which raises an error if it does not compile
    return max(
        _error_at(plugin, board_of(step), start + rng.normal(0, _NOISE, len(start)), rng)
        for step in steps
    )


def _error_at(
    plugin: Plugin, board: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> float:
    evaluate, add_gradient = (plain_function(plugin, name) for name in ("evaluate", "add_gradient"))
    # Neither 1 nor 0, to show a function that ignores the scale, or overwrites and does not add.
    scale, before = -0.5, np.ones_like(weights)
    with plugin.blamed():
        add_gradient(board.copy(), weights.copy(), scale, gradient := before.copy())
    gradient = (gradient - before) / scale

    def compared(direction: np.ndarray) -> tuple[float, float]:
        """The relative error along a direction, and the slope that is measured along it."""
        claimed, found = gradient @ direction, []
        for nudge in _NUDGES:
            with plugin.blamed():
                ends = [
                    evaluate(board.copy(), weights + way * direction) for way in (nudge, -nudge)
                ]
            slope = float(ends[0] - ends[1]) / (2 * nudge)
            error = abs(slope - claimed) / max(abs(slope), np.linalg.norm(gradient), 1e-6)
            found.append((error if np.isfinite(error) else np.inf, slope))
        return min(found)

    error, direction = max(
        ((compared(each)[0], each) for each in rng.choice([-1.0, 1], (_DIRECTIONS, len(weights)))),
        key=lambda pair: pair[0],
    )
    if error > TOLERANCE:
        wrong = gradient if not np.isfinite(gradient).all() else None
        index = _culprit(direction, compared) if wrong is None else int(np.isfinite(wrong).argmin())
        slope = compared(np.eye(1, len(weights), index)[0])[1]
        raise plugin.fault(
            f"add_gradient gives the slope {gradient[index] + 0:.5g} for weight {index}, but "
            f"finite differences of evaluate give {slope:.5g}, for {described(board)}"
        )
    return error


def _culprit(direction: np.ndarray, compared: Callable[[np.ndarray], tuple[float, float]]) -> int:
    """Keeps the worse half of the weights, until one is left."""
    suspects = np.arange(len(direction))

    def error_of(part: np.ndarray) -> float:
        along = np.zeros_like(direction)
        along[part] = direction[part]
        return compared(along)[0]

    while len(suspects) > 1:
        suspects = max(np.array_split(suspects, 2), key=error_of)
    return int(suspects[0])
