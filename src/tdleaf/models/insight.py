"""What any model thinks pieces and squares are worth, found by moving them about in positions."""

import numpy as np

from tdleaf.games.chess.rules.attacks import BACK_RANKS
from tdleaf.games.chess.rules.pieces import EMPTY, KIND_NAMES, KING, PAWN
from tdleaf.games.chess.rules.position import (
    POSITION,
    Position,
    clear,
    occupied,
    piece_on,
    put,
    remove,
)
from tdleaf.games.chess.steps import Step, filled_squares, piece_at
from tdleaf.games.interface import load_game
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import has, pop_lowest, popcount
from tdleaf.jit.records import new
from tdleaf.models.evaluation import Weights, output_score, refresh_accumulator, set_weights
from tdleaf.models.interface import Model
from tdleaf.models.sizes import MAX_WIDTH

_CLOSE_GAME = 400  # centipawns; in a game that is decided, a piece more or less means little
_SELDOM = 0.002  # of a piece's time; spread evenly, a square would have 0.016


class Insight:
    """Centipawns, averaged over some of the positions that the model met."""

    def __init__(self, model: Model, steps: np.ndarray) -> None:
        engine = load_game(model.game).engine
        self._bound, self._weights = engine.bound, new(engine.search["weights"])
        set_weights(self._weights, model)
        self._steps, self._close = steps, np.flatnonzero(np.abs(steps["score"]) < _CLOSE_GAME)

    def piece_values(self, positions: int = 200) -> dict[str, float]:
        """How much the score falls when a piece is taken off. Kinds never seen are left out."""
        totals, counts = (array.sum(axis=(0, 2)) for array in self._tally(positions, False))
        return {
            KIND_NAMES[kind]: float(totals[kind] / counts[kind])
            for kind in range(KING)
            if counts[kind]
        }

    def piece_squares(self, positions: int = 400) -> np.ndarray:
        """[stage, kind, square]: what a square adds for White. Stage 1 has 16 pieces or fewer.

        It is NaN where the piece seldom stood, since the model has had no cause to learn that.
        """
        totals, counts = self._tally(positions, True)
        _count_visits(self._steps, visits := np.zeros_like(counts))
        is_rare = visits <= _SELDOM * visits.sum(axis=2, keepdims=True)
        values = np.ma.masked_where(is_rare | (counts == 0), totals) / np.maximum(counts, 1)
        return (values - values.mean(axis=2, keepdims=True)).filled(np.nan)

    def _tally(self, positions: int, everywhere: bool) -> tuple[np.ndarray, np.ndarray]:
        chosen = self._close if len(self._close) else np.arange(len(self._steps))
        sample = self._steps[chosen[:: max(len(chosen) // positions, 1)]]
        totals, counts = np.zeros((2, 2, 6, 64))
        self._bound(_tally)(
            self._weights,
            sample,
            everywhere,
            new(POSITION),
            np.zeros((2, MAX_WIDTH), np.int16),
            totals,
            counts,
        )
        return totals, counts


@compiled
def _tally(
    weights: Weights,
    steps: np.ndarray,
    everywhere: bool,
    position: Position,
    accumulators: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Lift each piece, and put it back on its square or, in turn, on every empty one."""
    for step in steps:
        stage = _stage(step)
        _unpack(step, position)
        pieces, as_it_stands = occupied(position), _score(weights, position, accumulators)
        while pieces:
            home, pieces = pop_lowest(pieces)
            piece = piece_on(position, home)
            kind, side = piece >> 1, piece & 1
            remove(position, piece, home)
            baseline = as_it_stands if kind == KING else _score(weights, position, accumulators)
            for square in range(64):
                fits = piece_on(position, square) == EMPTY and not (
                    kind == PAWN and has(BACK_RANKS, square)
                )
                if square == home or (everywhere and fits):
                    put(position, piece, square)
                    gain = _score(weights, position, accumulators) - baseline
                    remove(position, piece, square)
                    totals[stage, kind, square ^ 56 * side] += (
                        gain if side == position.side else -gain
                    )
                    counts[stage, kind, square ^ 56 * side] += 1
            put(position, piece, home)


@compiled
def _count_visits(steps: np.ndarray, visits: np.ndarray) -> None:
    for step in steps:
        squares = filled_squares(step)
        while squares:
            square, squares = pop_lowest(squares)
            piece = piece_at(step, square)
            visits[_stage(step), piece >> 1, square ^ 56 * (piece & 1)] += 1


@kernel
def _stage(step: Step) -> int:
    return 1 if popcount(filled_squares(step)) <= 16 else 0


@kernel
def _unpack(step: Step, position: Position) -> None:
    """Enough of a position to evaluate."""
    clear(position)
    position.side = step.side
    for square in range(64):
        if piece_at(step, square) != EMPTY:
            put(position, piece_at(step, square), square)


@kernel
def _score(weights: Weights, position: Position, accumulators: np.ndarray) -> int:
    for side in range(2):
        refresh_accumulator(weights, position, side, accumulators[side])
    return output_score(
        weights, position, accumulators[position.side], accumulators[position.side ^ 1]
    )
