"""The openings of a match: a book's, or our own, and never the same one twice."""

import itertools
from collections.abc import Iterable, Iterator

import chess

from tdleaf.arena.game_loop import GAME_RECORD, play_at_random
from tdleaf.games.chess.rules.notation import game_from_board, to_chess_move
from tdleaf.games.chess.rules.state import GameState
from tdleaf.jit.records import new
from tdleaf.models.tables.architecture import material_model
from tdleaf.search.searcher import Searcher

GENERATED_PLIES = 8
_BALANCE_DEPTH = 4
_TRIES = 200


def openings(book: Iterable[chess.Board] | None, seed: int) -> Iterator[chess.Board]:
    """Without end. Searches are repeatable, so an opening played twice would count one game twice.

    So a position that comes round again, as when a book runs out, gets a few random moves.
    """
    shuffler, seen = _Shuffler(seed), set[int]()
    start = chess.Board()
    for board in itertools.cycle(book) if book is not None else itertools.repeat(start):
        game = shuffler.start if book is None else game_from_board(board)
        key = int(game.position.key)
        if book is None or key in seen:
            board, key = shuffler.vary(board, game, GENERATED_PLIES if book is None else 2, seen)
        seen.add(key)
        yield board


class _Shuffler:
    """Adds random moves after which a short search finds the material as it was."""

    def __init__(self, seed: int) -> None:
        self.start = game_from_board(chess.Board())
        self._seed, self._draws = seed, itertools.count()
        self._record = new(GAME_RECORD)
        self._judge = Searcher(material_model(), hash_mb=0.25)
        self._judge.set_limits(depth=_BALANCE_DEPTH)

    def vary(
        self, board: chess.Board, game: GameState, plies: int, seen: set[int]
    ) -> tuple[chess.Board, int]:
        record = self._record
        balance = 0 if game is self.start else self._judge.search(game).score
        for attempt in range(_TRIES):
            goes_on = play_at_random(
                record, game, self._seed, next(self._draws), plies + attempt // 20 * 2
            )
            key = int(record.game.position.key)
            if (
                goes_on
                and key not in seen
                and abs(self._judge.search(record.game).score - balance) < 50
            ):
                varied = board.copy()
                for move in record.moves[: record.plies].tolist():
                    varied.push(to_chess_move(move))
                return varied, key
        return board, int(game.position.key)
