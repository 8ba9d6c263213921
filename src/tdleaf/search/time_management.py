"""Searching against the clock."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from tdleaf.games.hooks import GameState
from tdleaf.search.scores import MATE
from tdleaf.search.searcher import Searcher
from tdleaf.search.state import Search
from tdleaf.search.team import SearchTeam

DEFAULT_OVERHEAD = 0.01  # seconds that a move may take to reach whoever keeps the clock
_MOVES_LEFT = 20  # the share of the clock to spend, when no time control says how many
_BY_REPEATS = 1.6, 1.3, 1.1, 1, 0.92, 0.86, 0.8  # by the depths for which the best move has stood


@dataclass(frozen=True)
class TimeLimits:
    soft: float = math.inf  # seconds; no new iteration starts once about this much is spent
    hard: float = math.inf  # the search is stopped here


def time_limits_for(
    remaining: float | None,
    increment: float = 0,
    moves_to_go: int | None = None,
    move_time: float | None = None,
    overhead: float = DEFAULT_OVERHEAD,
) -> TimeLimits:
    hard = math.inf if move_time is None else move_time
    if remaining is None:
        return TimeLimits(hard=hard)
    spendable = max(remaining - 3 * overhead, 0)
    moves = min(moves_to_go or _MOVES_LEFT, _MOVES_LEFT)
    # Without an increment, each move's overhead comes out of the clock too.
    even_share = spendable / moves + increment - overhead * (increment < overhead)
    soft = max(0.68 * even_share, 0)
    return TimeLimits(soft, min(6 * soft, 0.6 * spendable, hard))


class Timer:
    """Stops a searcher when its time is spent. It can start late, as after pondering."""

    def __init__(self, searcher: Searcher | SearchTeam, limits: TimeLimits) -> None:
        self._limits, self._started = limits, math.inf
        self._alarm = threading.Timer(min(limits.hard, threading.TIMEOUT_MAX / 2), searcher.stop)
        self._alarm.daemon = True

    def start(self) -> None:
        if self._started == math.inf:
            self._started = time.monotonic()
            self._alarm.start()

    def is_due(self, scale: float) -> bool:
        soft = self._limits.soft
        return soft != math.inf and time.monotonic() - self._started >= soft * scale

    def cancel(self) -> None:
        """Once this returns, the timer cannot stop a later search."""
        self._alarm.cancel()
        if self._alarm.is_alive():
            self._alarm.join()


class Doubt:
    """How unsure a search is of its move, as a factor on the time that it should take."""

    def __init__(self, search: Search) -> None:
        """`search` still holds the result for the move before."""
        self._search = search
        self._earlier_score = self._recent_score = float(search.corrected_score)
        self._move, self._repeats, self._nodes = -1, 0, 0

    def after_depth(self) -> float:
        search, score = self._search, float(self._search.corrected_score)
        move, nodes = int(search.line.moves[0]), int(search.node_count)
        self._repeats = min(self._repeats + 1, len(_BY_REPEATS) - 1) if move == self._move else 0
        effort = int(search.best_move_nodes) / (nodes - self._nodes)  # the best move's share
        fall = (self._earlier_score + self._recent_score) / 2 - score
        self._move, self._nodes, self._recent_score = move, nodes, (self._recent_score + score) / 2
        return (1.9 - 1.3 * effort) * _BY_REPEATS[self._repeats] * min(max(1 + fall / 70, 0.8), 1.6)


def think(
    searcher: Searcher | SearchTeam,
    game: GameState,
    timer: Timer,
    on_depth: Callable[[], None] = lambda: None,
) -> None:
    """Deepen until a limit is reached. The result is left in the searcher."""
    main = searcher.main if isinstance(searcher, SearchTeam) else searcher
    state, doubt = main.state, Doubt(main.state)
    searcher.begin(game)
    while searcher.deepen():
        on_depth()
        mate_is_sure = main.mate is not None and state.depth > MATE - abs(state.score) + 4
        needs_no_thought = game.move_count == 1 or mate_is_sure
        if timer.is_due(0 if needs_no_thought else doubt.after_depth()):
            break
    timer.cancel()
