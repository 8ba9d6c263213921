"""The NNUE's tensors and starting weights: two accumulators, and bucketed outputs."""

from typing import Any, Self

import numpy as np
from pydantic import model_validator

from tdleaf.models.interface import Factor, Tensors, TensorSpec
from tdleaf.models.nnue.attack_weights import (
    attack_factors,
    attack_tensors,
    initialise_attack_tensors,
)
from tdleaf.models.nnue.factoriser import REACH, TEAM, team_factors, watched_spans
from tdleaf.models.piece_square import PieceSquareArchitecture
from tdleaf.models.sizes import ACTIVATION_SCALE, CENTIPAWNS, OUTPUT_SCALE, WIDTH_STEP

_ALONE = 0.03  # little is left to single weights, which would soon memorise their games


class Nnue(PieceSquareArchitecture):
    is_nnue = True

    @model_validator(mode="after")
    def _fills_whole_vectors(self) -> Self:
        if self.width % WIDTH_STEP or self.attack_width % WIDTH_STEP:
            raise ValueError(f"a net's widths are multiples of {WIDTH_STEP}")
        return self

    @property
    def own_tensors(self) -> dict[str, TensorSpec]:
        rows = self.board.pieces * self.board.squares * self.king_buckets
        width, buckets = self.width, self.output_buckets
        return {
            "inputs": TensorSpec((rows, width), ACTIVATION_SCALE, 32767 // 33, decays=True),
            "bias": TensorSpec((width,), ACTIVATION_SCALE, 32767 // 33, may_saturate=True),
            "outputs": TensorSpec(
                (buckets, 2, width), OUTPUT_SCALE, 511, decays=True, may_saturate=True
            ),
            "offsets": TensorSpec((buckets,), CENTIPAWNS, 32767 // 16),
        } | (attack_tensors(self.attack_width, buckets) if self.attack_width else {})

    @property
    def own_settings(self) -> dict[str, Any]:
        names = "kind", "width", "attack_width", "king_buckets", "output_buckets"
        return {name: getattr(self, name) for name in names}

    def initialise(self, weights: Tensors, rng: np.random.Generator) -> None:
        """Buckets start alike, and so do a team's units, so what one learns suits the others."""
        width, teams, outputs = self.width, self.width // TEAM, weights["outputs"]
        board = self.board
        places = board.pieces, board.ranks, board.files
        inputs = weights["inputs"].reshape(*places, self.king_buckets, width)
        inputs[:] = rng.normal(0, 0.009, (*places, 1, width))
        patterns = rng.normal(0, 0.12, (board.pieces, 1, 1, (2 * REACH + 1) * teams))
        for file, (first, end, start) in enumerate(watched_spans(width, board.files)):
            inputs[:, :, file, :, first:end] += patterns[..., start : start + end - first]
        weights["bias"][:] = 0.25
        outputs[:, 0] = np.tile(rng.normal(0, 0.8 / np.sqrt(width), teams), TEAM)
        outputs[:, 1] = -outputs[:, 0]
        if self.attack_width:
            initialise_attack_tensors(weights, rng)

    def factors(self) -> dict[str, Factor]:
        factors = self.board_factors(_ALONE, by_line=0.1, by_piece=0.5)
        if self.king_buckets > 1:
            across_buckets = self.board.pieces * self.board.squares, self.king_buckets, self.width
            factors["square"] = Factor.of("inputs", across_buckets, _ALONE)
        if self.attack_width:
            factors |= attack_factors(self.attack_width, self.output_buckets)
        return factors | team_factors(
            self.board, self.width, self.king_buckets, self.output_buckets
        )

    @property
    def own_description(self) -> str:
        attacks = f"attack width {self.attack_width}, " if self.attack_width else ""
        return (
            f"net {self.width} wide, {attacks}king buckets {self.king_buckets}, "
            f"output buckets {self.output_buckets}"
        )
