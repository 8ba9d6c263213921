"""How the search and the learner call a user's `evaluate` and `add_gradient`."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import chess
import numba
import numpy as np
from numba import types

from tdleaf.games.chess.rules.pieces import FLIP_RANK
from tdleaf.games.chess.steps import STEP, Step, filled_squares, piece_at
from tdleaf.jit.decorators import compiled, kernel, with_callees
from tdleaf.jit.intrinsics import pop_lowest
from tdleaf.jit.pointers import (
    Pointer,
    caller,
    checked,
    interpret,
    is_finite,
    machine_code_of,
    new_pointer,
    why_not_compiled,
)
from tdleaf.plugins.plugin import Plugin

_STEP, _WEIGHTS = numba.from_dtype(STEP), types.float32[::1]
_EVALUATE, _ADD_GRADIENT = (_STEP, _WEIGHTS), (_STEP, _WEIGHTS, types.float64, _WEIGHTS)
_call_evaluate, _call_add_gradient = caller(*_EVALUATE), caller(*_ADD_GRADIENT)

chosen: Callable[..., Any]  # `_evaluate` and `_add_gradient` are compiled with the user's for this


class Evaluator(NamedTuple):
    evaluate: Pointer
    add_gradient: Pointer


NO_EVALUATOR = Evaluator(Pointer(0, 0), Pointer(0, 0))


@kernel
def evaluator_output(evaluate: Pointer, step: Step, weights: np.ndarray) -> float:
    output = _call_evaluate(evaluate.address, (step, weights))
    return output if is_finite(output) else interpret(evaluate.number, (step, weights))


@kernel
def add_evaluator_gradient(
    add_gradient: Pointer, step: Step, weights: np.ndarray, scale: float, gradient: np.ndarray
) -> None:
    arguments = step, weights, np.float64(scale), gradient
    if not is_finite(_call_add_gradient(add_gradient.address, arguments)):
        interpret(add_gradient.number, arguments)


@kernel
def check_evaluator_gradient(
    add_gradient: Pointer, steps: np.ndarray, weights: np.ndarray, gradient: np.ndarray
) -> None:
    """Once for each game, since it takes as long as the gradient is."""
    total = np.float32(0)
    for index in range(len(gradient)):
        total += gradient[index]
    if not is_finite(total):
        gradient[:] = 0
        for t in range(len(steps)):
            interpret(add_gradient.number, (steps[t], weights, np.float64(1), gradient))
        gradient[0] = total  # no position explains it, so the learner will find it diverged


@compiled
def board_of(step: Step) -> np.ndarray:
    """As the mover sees it: its own pieces are 1 to 6 and move up, and the others are negative."""
    board, squares, side = np.zeros(64, np.int64), filled_squares(step), step.side & 1
    while squares:
        square, squares = pop_lowest(squares)
        piece = piece_at(step, square)
        board[square ^ FLIP_RANK * side] = (1 + piece // 2) * (1 if piece & 1 == side else -1)
    return board


@functools.cache
def evaluate_pointer(plugin: Plugin) -> Pointer:
    plain = functools.partial(_evaluate_or_explain, plugin)
    return new_pointer(plain, _machine_code(plugin, "evaluate", _evaluate, _EVALUATE))


@functools.cache
def evaluator_of(plugin: Plugin) -> Evaluator:
    plain = functools.partial(_add_gradient_or_explain, plugin)
    code = _machine_code(plugin, "add_gradient", _add_gradient, _ADD_GRADIENT)
    return Evaluator(evaluate_pointer(plugin), new_pointer(plain, code))


def plain_function(plugin: Plugin, name: str) -> Callable[..., Any]:
    function = plugin.function(name)
    return getattr(function, "py_func", function)


def described(board: np.ndarray) -> str:
    shown = chess.BaseBoard(None)
    for square in np.flatnonzero(board).tolist():
        shown.set_piece_at(square, chess.Piece(abs(int(board[square])), bool(board[square] > 0)))
    return f"the board {shown.board_fen()}"


def _machine_code(plugin: Plugin, name: str, template: Any, arguments: Any) -> Any:
    """There is no slow way: the search calls it a million times a second."""
    function = plugin.function(name)
    try:
        callees = {"chosen": checked(function)}
        return machine_code_of(with_callees(template, callees, plugin.digest), arguments)
    except Exception as error:  # Numba has many ways to refuse
        cause, line = why_not_compiled(error, plugin.path)
        wanted = "(board, weights) -> a number"
        wanted = wanted if name == "evaluate" else "(board, weights, scale, gradient)"
        raise plugin.fault(f"Numba cannot compile {name}{wanted}: {cause}", line) from error


def _evaluate(step: Step, weights: np.ndarray) -> float:
    try:
        return float(chosen(board_of(step), weights))  # noqa: F821
    except Exception:
        return math.nan


def _add_gradient(step: Step, weights: np.ndarray, scale: float, gradient: np.ndarray) -> float:
    try:
        chosen(board_of(step), weights, scale, gradient)  # noqa: F821
    except Exception:
        return math.nan
    return 0.0


def _evaluate_or_explain(plugin: Plugin, step: Step, weights: np.ndarray) -> float:
    if not np.isfinite(weights).all():  # they have diverged, which the learner will report
        return math.nan
    board = board_of(step)
    with plugin.blamed(), np.errstate(all="ignore"):
        output = float(plain_function(plugin, "evaluate")(board.copy(), weights))
    if not math.isfinite(output):
        raise plugin.fault(f"evaluate returned {output} for {described(board)}")
    return output


def _add_gradient_or_explain(
    plugin: Plugin, step: Step, weights: np.ndarray, scale: float, gradient: np.ndarray
) -> float:
    board = board_of(step)
    with plugin.blamed(), np.errstate(all="ignore"):
        plain_function(plugin, "add_gradient")(board.copy(), weights, scale, gradient)
    if np.isfinite(weights).all() and not (are_finite := np.isfinite(gradient)).all():
        index = int(are_finite.argmin())
        cause = f"{gradient[index]} for weight {index} and {described(board)}"
        raise plugin.fault(f"add_gradient gave {cause}")
    return 0.0
