"""Piece-square tables over game phase. Each column is a knot of a curve; `linear` has two."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from tdleaf.models.boards import GEOMETRIES
from tdleaf.models.interface import Factor, Model, Tensors, TensorSpec
from tdleaf.models.piece_square import PieceSquareArchitecture
from tdleaf.models.sizes import CENTIPAWNS, MAX_KNOTS


class Tables(PieceSquareArchitecture):
    is_nnue = False

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        most_knots = 2 if self.kind == "linear" else MAX_KNOTS
        if self.width > most_knots or self.king_buckets > 1 or self.output_buckets > 1:
            raise ValueError(f"a {self.kind} model has at most {most_knots} knots and no buckets")
        return self

    @property
    def own_tensors(self) -> dict[str, TensorSpec]:
        rows = self.board.pieces * self.board.squares
        return {
            "inputs": TensorSpec((rows, self.width), CENTIPAWNS, 32767 // 16, decays=True),
            "offsets": TensorSpec((1,), CENTIPAWNS, 32767 // 16),
        }

    @property
    def own_settings(self) -> dict[str, Any]:
        return {"kind": self.kind, "knots": self.width}

    def initialise(self, weights: Tensors, rng: np.random.Generator) -> None:
        own = by_piece(weights["inputs"], self.game)[:, 0]
        own[:] = rng.normal(0, 0.01, own.shape)

    def factors(self) -> dict[str, Factor]:
        return self.board_factors(alone=0.25, by_line=0.5, by_piece=1)

    def check(self, tensors: Mapping[str, np.ndarray]) -> None:
        super().check(tensors)
        if by_piece(tensors["inputs"], self.game)[:, 1].any():
            raise ValueError("its rows for the opponent's pieces are not zero")

    @property
    def own_description(self) -> str:
        return f"{self.kind} with {self.width} knots"


def by_piece(inputs: np.ndarray, game: str = "chess") -> np.ndarray:
    """A spline's inputs as [kind, own or opponent's, square, knot]. Each side sums its own only."""
    return inputs.reshape(-1, 2, GEOMETRIES[game].squares, inputs.shape[-1])


def spline_model(tables: np.ndarray, tempo: int = 0, game: Any = "chess") -> Model:
    """From White's centipawns as [kind, square, knot], with the endgame's knot first."""
    kinds, squares, knots = tables.shape
    inputs = np.zeros((2 * kinds * squares, knots), np.int16)
    by_piece(inputs, game)[:, 0] = tables
    architecture = Tables(game=game, kind="linear" if knots == 2 else "spline", width=knots)
    return Model(architecture, {"inputs": inputs, "offsets": np.array([tempo], np.int16)})


def material_model(knots: int = 2, game: str = "chess") -> Model:
    board = GEOMETRIES[game]
    values = np.array(board.usual_values)[:, None, None]
    return spline_model(np.broadcast_to(values, (len(values), board.squares, knots)), game=game)
