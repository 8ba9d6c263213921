"""A model, for Python programs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.workbench.outputs import free_path

if TYPE_CHECKING:
    from tdleaf.games.engine import Board
    from tdleaf.models.interface import Model
    from tdleaf.search.searcher import SearchResult


class Player:
    """A model that can evaluate and search. Use it from one thread at a time."""

    def __init__(self, model: Model) -> None:
        from tdleaf.arena.players.builtin import ModelPlayer
        from tdleaf.arena.players.spec import PlayerSpec
        from tdleaf.search.limits import DEFAULT_LIMIT

        self.model, self._game = model, load_game(model.game)
        with self._game.blamed():
            self._player = ModelPlayer(PlayerSpec("model", DEFAULT_LIMIT, model), model)

    def evaluate(self, board: str | Board) -> float:
        """For the side to move, without search, in the same unit as a search's score."""
        with self._game.blamed():
            return self._player.searcher.evaluate(self._board(board))

    def search(
        self,
        board: str | Board,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        seconds: float | None = None,
    ) -> SearchResult:
        """With no limit, 5,000 nodes. The result does not depend on earlier searches."""
        from tdleaf.arena.players.spec import PlayerSpec
        from tdleaf.search.limits import limit_from

        self._player.configure(PlayerSpec("model", limit_from(depth, nodes, seconds=seconds)))
        with self._game.blamed():
            self._player.new_game()
            self._player.think(self._game.engine.state_of(self._board(board)))
        return self._player.searcher.result()

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """As a model file. Only `force` replaces a file that is there."""
        from tdleaf.models.file import save_model

        save_model(self.model, free_path(path, force))

    def _board(self, board: str | Board) -> Board:
        if isinstance(board, str):
            return self._game.engine.board(board)
        if not isinstance(board, type(self._game.engine.board())):
            raise InputError(f"{board!r:.60}: should be a position in {self._game.name}, as text")
        return board
