"""What both chess models have in common.

Each keeps an accumulator for each side: the sum of one row of `inputs` for each piece on the board,
from that side's perspective. They differ in the head that turns the two into a score.
"""

from typing import Any, ClassVar

from pydantic import Field

from tdleaf.games.chess.rules.pieces import FILES, PIECES, RANKS
from tdleaf.models.interface import Architecture, Factor, ValueFunction
from tdleaf.models.sizes import MAX_BUCKETS, MAX_WIDTH, Kind, KingBuckets


class PieceSquareArchitecture(Architecture):
    is_nnue: ClassVar[bool]

    kind: Kind
    width: int = Field(ge=2, le=MAX_WIDTH)  # of an accumulator: hidden units, or knots
    king_buckets: KingBuckets = 1
    output_buckets: int = Field(1, ge=1, le=MAX_BUCKETS)

    def value_function(self, unit_value: float) -> ValueFunction:
        from tdleaf.models.value_function import LeafValues  # Numba is slow to import

        return LeafValues(self, unit_value)

    def fill_layout(self, layout: Any) -> None:
        from tdleaf.games.chess.features import set_layout

        set_layout(layout, self.width, self.king_buckets, self.output_buckets, self.is_nnue)

    def board_factors(self, alone: float, by_line: float, by_piece: float) -> dict[str, Factor]:
        """So a knight lost on one square teaches what a knight is worth on every square."""
        size = sum(spec.size for spec in self.tensors.values())
        buckets, width = self.king_buckets, self.width
        return {
            "weight": Factor.of(None, (1, 1, size), alone),
            "piece": Factor.of("inputs", (PIECES, 64 * buckets, width), by_piece),
            "rank": Factor.of("inputs", (PIECES * RANKS, FILES * buckets, width), by_line),
            "file": Factor.of("inputs", (PIECES, RANKS, FILES * buckets * width), by_line),
        }
