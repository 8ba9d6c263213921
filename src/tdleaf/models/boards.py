"""The boards that piece-square models are for."""

from typing import NamedTuple

from tdleaf.games.chess.rules import pieces as chess
from tdleaf.games.xiangqi import pieces as xiangqi


class Geometry(NamedTuple):
    ranks: int
    files: int
    kind_names: tuple[str, ...]
    usual_values: tuple[int, ...]

    @property
    def pieces(self) -> int:
        """Each kind in both colours."""
        return 2 * len(self.kind_names)

    @property
    def squares(self) -> int:
        return self.ranks * self.files


GEOMETRIES = {
    name: Geometry(game.RANKS, game.FILES, game.KIND_NAMES, game.USUAL_VALUES)
    for name, game in {"chess": chess, "xiangqi": xiangqi}.items()
}
