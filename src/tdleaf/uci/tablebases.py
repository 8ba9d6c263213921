"""Syzygy tablebases, which are probed at the root to narrow the moves that the search may play."""

import os
from typing import NamedTuple

import chess
import chess.syzygy

from tdleaf.games.chess.rules.position import FIFTY_MOVES


class Probe(NamedTuple):
    result: int  # for the side to move: 1, 0 or -1
    moves: list[chess.Move]


class Tablebases:
    def __init__(self, path: str) -> None:
        """`path` lists folders, as PATH does. One that is not there is skipped, as engines do."""
        self._tables = chess.syzygy.Tablebase()
        folders = filter(os.path.isdir, path.split(os.pathsep))
        self.files = sum(map(self._tables.add_directory, folders))

    def probe(self, board: chess.Board, moves: list[chess.Move]) -> Probe | None:
        """The best of these moves; None if a table is missing, or damaged."""
        try:
            ranks = {move: self._rank(board.copy(), move) for move in moves}
        except (KeyError, OSError, ValueError, IndexError):
            return None
        best = max(ranks.values())
        return Probe(best[0], [move for move in moves if ranks[move] == best])

    def close(self) -> None:
        self._tables.close()

    def _rank(self, board: chess.Board, move: chess.Move) -> tuple[int, int]:
        """The result, and then the haste: the winner hurries to a capture, a pawn move or mate."""
        board.push(move)
        if board.is_checkmate():
            return 1, 1
        if board.is_repetition():
            return 0, 0
        dtz = self._tables.probe_dtz(board)  # for the opponent
        if dtz == 0 or board.halfmove_clock + abs(dtz) > FIFTY_MOVES:
            return 0, 0
        plies = abs(dtz) if board.halfmove_clock else 0
        return (1, -plies) if dtz < 0 else (-1, plies)
