"""What all chess and xiangqi models have in common.

Each keeps an accumulator for each side: the sum of one row of `inputs` for each piece on the board,
from that side's perspective. They differ in the head that turns the two into a score. A user's
evaluator may add to that score.
"""

import operator
from abc import abstractmethod
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from tdleaf.games.interface import load_game
from tdleaf.models.boards import GEOMETRIES, Geometry
from tdleaf.models.interface import DenseArchitecture, Factor, TensorSpec, ValueFunction
from tdleaf.models.sizes import (
    EVALUATOR_SCALE,
    MAX_ATTACK_WIDTH,
    MAX_BUCKETS,
    MAX_EVALUATOR_WEIGHTS,
    MAX_WIDTH,
    Kind,
    KingBuckets,
)
from tdleaf.plugins.allowed import Reference, find
from tdleaf.plugins.plugin import Plugin


class PieceSquareArchitecture(DenseArchitecture):
    is_nnue: ClassVar[bool]

    game: Literal["chess", "xiangqi"] = Field("chess", exclude_if=lambda game: game == "chess")
    kind: Kind
    width: int = Field(ge=2, le=MAX_WIDTH)  # of an accumulator: hidden units, or knots
    king_buckets: KingBuckets = 1
    output_buckets: int = Field(1, ge=1, le=MAX_BUCKETS)
    attack_width: int = Field(0, ge=0, le=MAX_ATTACK_WIDTH, exclude_if=operator.not_)
    evaluator: str = Field("", max_length=300, exclude_if=operator.not_)  # FILE.py#DIGEST
    evaluator_size: int = Field(0, ge=0, le=MAX_EVALUATOR_WEIGHTS, exclude_if=operator.not_)

    @model_validator(mode="after")
    def _has_whole_evaluator(self) -> Self:
        reference = Reference.parse(self.evaluator)
        is_whole = reference and reference.digest and self.evaluator_size
        if (self.evaluator or self.evaluator_size) and not is_whole:
            raise ValueError("an evaluator needs its file's name and digest, and its size")
        if self.game != "chess" and (self.evaluator or self.king_buckets > 1 or self.attack_width):
            raise ValueError("only chess has evaluators, king buckets and attack inputs")
        if self.attack_width and not self.is_nnue:
            raise ValueError("only a net has attack inputs")
        return self

    @property
    def board(self) -> Geometry:
        return GEOMETRIES[self.game]

    @property
    def is_costly(self) -> bool:
        return bool(self.attack_width or self.evaluator)

    @property
    @abstractmethod
    def own_tensors(self) -> dict[str, TensorSpec]: ...

    @property
    @abstractmethod
    def own_settings(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def own_description(self) -> str: ...

    @property
    def tensors(self) -> dict[str, TensorSpec]:
        evaluator = TensorSpec((self.evaluator_size,), EVALUATOR_SCALE, 32767, decays=True)
        return self.own_tensors | ({"evaluator": evaluator} if self.evaluator else {})

    @property
    def settings(self) -> dict[str, Any]:
        return self.own_settings | self.model_dump(include={"evaluator"})

    def plugin(self) -> Plugin | None:
        reference = Reference.parse(self.evaluator)
        return find(reference) if reference else None

    def __str__(self) -> str:
        evaluator = f", and {self.evaluator} with {self.evaluator_size:,} weights"
        return self.own_description + (evaluator if self.evaluator else "")

    def weight_name(self, tensor: str, index: tuple[int, ...]) -> str:
        from tdleaf.models.weight_names import weight_name

        return weight_name(self, tensor, index)

    def value_function(self, unit_value: float) -> ValueFunction:
        from tdleaf.models.value_function import LeafValues  # Numba is slow to import

        return LeafValues(self._engine(), self, unit_value)

    def fill_layout(self, layout: Any) -> None:
        layout.width, layout.attack_width = self.width, self.attack_width
        layout.is_nnue = self.is_nnue
        layout.king_buckets, layout.output_buckets = self.king_buckets, self.output_buckets
        layout.perspectives[:] = self._engine().perspectives(self.king_buckets, self.is_nnue)

    def _engine(self) -> Any:
        return load_game(self.game).engine

    def board_factors(self, alone: float, by_line: float, by_piece: float) -> dict[str, Factor]:
        """So a knight lost on one square teaches what a knight is worth on every square."""
        size = sum(spec.size for spec in self.tensors.values())
        buckets, width = self.king_buckets, self.width
        pieces, ranks, files = self.board.pieces, self.board.ranks, self.board.files
        factors = {
            "weight": Factor.of(None, (1, 1, size), alone),
            "piece": Factor.of("inputs", (pieces, ranks * files * buckets, width), by_piece),
            "rank": Factor.of("inputs", (pieces * ranks, files * buckets, width), by_line),
            "file": Factor.of("inputs", (pieces, ranks, files * buckets * width), by_line),
        }
        if self.evaluator:  # its weights are in no group, so they take the whole rate alone
            factors["evaluator"] = Factor.of("evaluator", (1, 1, self.evaluator_size), 1 - alone)
        return factors
