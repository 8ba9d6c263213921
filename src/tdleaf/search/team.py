"""Several searchers at one position, for play and analysis. Training never uses more than one.

All share one transposition table and one evaluation cache. Helpers search the same position on
threads of their own, and what they store speeds up the main search (lazy SMP).
"""

import threading

from tdleaf.games.hooks import GameState
from tdleaf.models.interface import Model
from tdleaf.search.scores import DECISIVE
from tdleaf.search.searcher import Searcher, SearchResult


class SearchTeam:
    """It stands in for a `Searcher` against the clock."""

    def __init__(self, model: Model, hash_mb: float, threads: int = 1, lines: int = 1) -> None:
        self.main = Searcher(model, hash_mb)
        self._others = [Searcher(model, sharing=self.main) for _ in range(lines - 1)]
        self._helpers = [Searcher(model, sharing=self.main) for _ in range(threads - 1)]
        self._all = [self.main, *self._others, *self._helpers]
        self._threads: list[threading.Thread] = []
        self._moves: list[int] = []
        self.lines: list[SearchResult] = []  # of the last whole depth, the best first

    @property
    def nodes(self) -> int:
        return sum(int(each.state.node_count) for each in self._all)

    def new_game(self) -> None:
        for each in self._all:
            each.new_game()

    def prepare(
        self, depth: int | None, nodes: int | None, moves: list[int], selective: bool
    ) -> None:
        """`moves` are those to choose from at the root, if not all."""
        share = nodes and max(nodes // len(self._all), 1)
        for each in self._all:
            each.set_limits(depth, share)
            each.keep_to(moves)
            each.state.selective = selective
        self._moves = moves

    def begin(self, game: GameState) -> None:
        self._moves, self.lines = self._moves or game.moves[: game.move_count].tolist(), []
        for each in self._all:
            each.begin(game)
        self._threads = [
            threading.Thread(target=each.finish, daemon=True) for each in self._helpers
        ]
        for thread in self._threads:
            thread.start()

    def deepen(self) -> bool:
        """Each further line is the best among the moves that no earlier line has taken."""
        if not self.main.deepen():
            return False
        left, searchers = list(self._moves), [self.main]
        for other in self._others[: len(left) - 1]:
            left.remove(searchers[-1].state.line.moves[0])
            other.keep_to(left)
            if not other.deepen():
                return False
            searchers.append(other)
        if self._others:
            self.lines = sorted((each.result() for each in searchers), key=lambda line: -line.score)
        return True

    def results(self) -> list[SearchResult]:
        """A helper's line stands in if it is from a deeper search, or is a quicker mate."""
        if self.lines:
            return self.lines
        stopped = [] if self._threads else self._helpers
        return [max([self.main, *stopped], key=_trust_in).result()]

    def stop(self) -> None:
        for each in self._all:
            each.stop()

    def end(self) -> None:
        """Stop the helpers, and wait for them."""
        self.stop()
        while self._threads:
            self._threads.pop().join()


def _trust_in(searcher: Searcher) -> tuple[int, int]:
    return max(int(searcher.state.score), DECISIVE - 1), int(searcher.state.line_depth)
