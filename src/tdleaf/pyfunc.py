"""What `mlflow.pyfunc.load_model` makes of a logged model. Stored models name this module."""

import threading
from pathlib import Path
from typing import Any

import chess

from tdleaf.api import load_model
from tdleaf.errors import InputError
from tdleaf.games.chess.rules.boards import board_from_fen
from tdleaf.search.scores import DRAW, MATE


class TablePlayer:
    def __init__(self, file: Path) -> None:
        self._player = load_model(file)
        self._lock = threading.Lock()  # MLflow's model server predicts on several threads

    def predict(self, table: Any, params: dict[str, int] | None = None) -> Any:
        """From a pandas table of `position` to one of `value` and `move`, with the same index."""
        limits = {name: int(limit) for name, limit in (params or {}).items() if limit}
        boards = [_board(row, fen) for row, fen in table["position"].items()]
        with self._lock:
            answers = [self._answer(board, limits) for board in boards]
        return table[[]].assign(
            value=[value for value, _ in answers], move=[move.uci() for _, move in answers]
        )

    def _answer(self, board: chess.Board, limits: dict[str, int]) -> tuple[int, chess.Move]:
        if not any(board.legal_moves):
            return -MATE if board.is_check() else DRAW, chess.Move.null()
        result = self._player.search(board, **limits)
        return DRAW if board.is_game_over() else result.score, result.move


def _board(row: object, fen: object) -> chess.Board:
    try:
        return board_from_fen(str(fen))
    except InputError as error:
        raise InputError(f"row {row}: {error}") from None


def _load_pyfunc(path: str) -> TablePlayer:
    """MLflow calls it by this name."""
    return TablePlayer(Path(path))
