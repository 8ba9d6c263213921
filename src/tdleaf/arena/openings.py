"""The openings of a match: a book's, or our own, and never the same one twice."""

import itertools
from collections.abc import Iterable, Iterator

from tdleaf.arena.game_loop import new_record, play_at_random
from tdleaf.games.engine import Board
from tdleaf.games.hooks import GameState
from tdleaf.games.interface import Game
from tdleaf.search.searcher import Searcher

_BALANCE_DEPTH = 4
_TRIES = 200


def openings(game: Game, book: Iterable[Board] | None, seed: int) -> Iterator[Board]:
    """Without end. Searches are repeatable, so an opening played twice would count one game twice.

    So a position that comes round again, as when a book runs out, gets a few random moves. In a
    game of chance, each opening is the start, with other dice.
    """
    engine, seen = game.engine, set[int]()
    if engine.has_chance:
        yield from (engine.board(seed=seed << 32 ^ number) for number in itertools.count())
    shuffler = _Shuffler(game, seed)
    for board in itertools.cycle(book) if book is not None else itertools.repeat(engine.board()):
        state = shuffler.start if book is None else engine.state_of(board)
        key = int(state.position.key)
        if book is None or key in seen:
            board, key = shuffler.vary(
                board, state, game.opening_plies if book is None else 2, seen
            )
        seen.add(key)
        yield board


class _Shuffler:
    """Adds random moves after which a short search finds the balance as it was."""

    def __init__(self, game: Game, seed: int) -> None:
        self._engine = engine = game.engine
        self.start, self._record = engine.state_of(engine.board()), new_record(engine)
        self._seed, self._draws = seed, itertools.count()
        self._judge = Searcher(game.baseline(), hash_mb=0.25)
        self._judge.set_limits(depth=_BALANCE_DEPTH)

    def vary(self, board: Board, state: GameState, plies: int, seen: set[int]) -> tuple[Board, int]:
        record, play = self._record, self._engine.bound(play_at_random)
        balance = 0 if state is self.start else self._judge.search(state).score
        for attempt in range(_TRIES):
            goes_on = play(record, state, self._seed, next(self._draws), plies + attempt // 20 * 2)
            key = int(record.game.position.key)
            if (
                goes_on
                and key not in seen
                and abs(self._judge.search(record.game).score - balance) < 50
            ):
                varied = board.copy()
                for move in self._engine.line_of(record.moves[: record.plies].tolist()):
                    varied.push(move)
                return varied, key
        return board, int(state.position.key)
