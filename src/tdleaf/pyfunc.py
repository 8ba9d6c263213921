"""What `mlflow.pyfunc.load_model` makes of a logged model. Stored models name this module."""

import threading
from pathlib import Path
from typing import Any

from tdleaf.api import load_model
from tdleaf.errors import InputError
from tdleaf.games.engine import Board
from tdleaf.games.hooks import points
from tdleaf.games.interface import load_game
from tdleaf.search.scores import DRAW, MATE

_NO_MOVE = "0000"


class TablePlayer:
    def __init__(self, file: Path) -> None:
        self._player = load_model(file)
        self._engine = load_game(self._player.model.game).engine
        self._lock = threading.Lock()  # MLflow's model server predicts on several threads

    def predict(self, table: Any, params: dict[str, int] | None = None) -> Any:
        """From a pandas table of `position` to one of `value` and `move`, with the same index."""
        limits = {name: int(limit) for name, limit in (params or {}).items() if limit}
        boards = [self._board(row, text) for row, text in table["position"].items()]
        with self._lock:
            answers = [self._answer(board, limits) for board in boards]
        return table[[]].assign(
            value=[value for value, _ in answers], move=[move for _, move in answers]
        )

    def _answer(self, board: Board, limits: dict[str, int]) -> tuple[float, str]:
        engine, game = self._engine, self._engine.state_of(board)
        if not game.move_count:
            result = int(engine.bound(points)(game)) * (1 if board.turn else -1)
            return result * MATE if engine.uses_alpha_beta else 0.0, _NO_MOVE
        found = self._player.search(board, **limits)
        is_over = engine.name == "chess" and board.is_game_over()
        return DRAW if is_over else found.score, str(found.move)

    def _board(self, row: object, text: object) -> Board:
        try:
            return self._engine.board(str(text))
        except InputError as error:
            raise InputError(f"row {row}: {error}") from None


def _load_pyfunc(path: str) -> TablePlayer:
    """MLflow calls it by this name."""
    return TablePlayer(Path(path))
