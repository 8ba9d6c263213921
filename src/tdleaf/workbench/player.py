"""A model, for Python programs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from tdleaf.workbench.outputs import free_path

if TYPE_CHECKING:
    import chess

    from tdleaf.models.interface import Model
    from tdleaf.search.searcher import SearchResult


class Player:
    """A model that can evaluate and search. Use it from one thread at a time."""

    def __init__(self, model: Model) -> None:
        from tdleaf.arena.players.builtin import ModelPlayer
        from tdleaf.arena.players.spec import PlayerSpec
        from tdleaf.search.limits import DEFAULT_LIMIT

        self.model = model
        self._player = ModelPlayer(PlayerSpec("model", DEFAULT_LIMIT), model)

    def evaluate(self, board: chess.Board) -> int:
        """Centipawns for the side to move, without search."""
        return self._player.searcher.evaluate(board)

    def search(
        self,
        board: chess.Board,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        seconds: float | None = None,
    ) -> SearchResult:
        """With no limit, 5,000 nodes. The result does not depend on earlier searches."""
        from tdleaf.arena.players.spec import PlayerSpec
        from tdleaf.games.chess.rules.notation import game_from_board
        from tdleaf.search.limits import limit_from

        self._player.configure(PlayerSpec("model", limit_from(depth, nodes, seconds=seconds)))
        self._player.new_game()
        self._player.think(game_from_board(board))
        return self._player.searcher.result()

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """As a model file. Only `force` replaces a file that is there."""
        from tdleaf.models.file import save_model

        save_model(self.model, free_path(path, force))
