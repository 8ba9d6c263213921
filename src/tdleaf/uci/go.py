"""One UCI `go`: a search on a thread of its own, which reports and answers exactly once."""

import math
import threading
import time
from collections.abc import Callable

import chess

from tdleaf.errors import PluginError
from tdleaf.games.chess.rules.notation import from_chess_move
from tdleaf.games.hooks import GameState
from tdleaf.search.searcher import Searcher, SearchResult
from tdleaf.search.time_management import Timer, think, time_limits_for
from tdleaf.uci.parsing import Go

_QUIET_SECONDS = 0.005  # the first depths are not worth the time that reporting them takes
_LONGEST_SURE_MATE = 3
_PLIES_FOR_REDUCTIONS = 16


class UciSearch(threading.Thread):
    def __init__(
        self,
        searcher: Searcher,
        game: GameState,
        go: Go,
        overhead: float,
        say: Callable[[str], None],
    ) -> None:
        super().__init__(daemon=True)
        self._searcher, self._game, self._go, self._say = searcher, game, go, say
        self._may_answer, self._began = threading.Event(), time.monotonic()
        self._last_report: SearchResult | None = None

        numbers, colour = go.numbers, "b" if game.position.side else "w"
        moves_to_go = max(numbers.get("movestogo", 0), 0)
        remaining, increment = go.seconds(f"{colour}time"), go.seconds(f"{colour}inc") or 0
        if remaining is None:  # with only the opponent's clock given, the search must still end
            remaining = go.seconds("wtime" if colour == "b" else "btime")
        move_time = go.seconds("movetime")
        limits = time_limits_for(remaining, increment, moves_to_go, move_time, overhead)
        self._timer = Timer(searcher, limits)
        has_limit = bool(numbers.keys() - {"winc", "binc", "movestogo"})
        self.is_endless = go.ponder or go.infinite or not has_limit

        searcher.set_limits(numbers.get("depth"), numbers.get("nodes"))
        searcher.keep_to([from_chess_move(game, move) for move in go.search_moves])
        # Pruning can hide a sacrifice, so a short mate is looked for without it.
        searcher.state.selective = numbers.get("mate", math.inf) > _LONGEST_SURE_MATE
        if not go.ponder:
            self.ponder_hit()

    def ponder_hit(self) -> None:
        if not self._go.infinite:
            self._timer.start()
            self._may_answer.set()

    def finish(self) -> None:
        """Stop, and return once the answer has been given."""
        self._searcher.stop()
        self._may_answer.set()
        self.join()
        self._timer.cancel()

    def run(self) -> None:
        line: list[chess.Move] = []
        if self._game.move_count:
            try:
                think(self._searcher, self._game, self._timer, self._after_depth)
                self._report()
                line = self._searcher.result().line
            except PluginError as error:
                self._say(f"info string error: {' '.join(str(error).split())}")
        else:
            self._say(f"info depth 0 score {'mate' if self._game.position.checkers else 'cp'} 0")
        self._may_answer.wait()
        self._say(f"bestmove {' ponder '.join(move.uci() for move in line[:2]) or '0000'}")

    def _after_depth(self) -> None:
        if "mate" in self._go.numbers:
            result, wanted = self._searcher.result(), max(self._go.numbers["mate"], 1)
            last_depth = 2 * wanted - 1 + _PLIES_FOR_REDUCTIONS * (wanted > _LONGEST_SURE_MATE)
            if 0 < (result.mate or 0) <= wanted or result.depth >= last_depth:
                self._searcher.stop()
        if self.is_endless or time.monotonic() - self._began > _QUIET_SECONDS:
            self._report()

    def _report(self) -> None:
        result, seconds = self._searcher.result(), time.monotonic() - self._began
        if result == self._last_report:
            return
        self._last_report = result
        score = f"cp {result.score}" if result.mate is None else f"mate {result.mate}"
        self._say(
            f"info depth {result.depth} seldepth {self._searcher.state.seldepth} "
            f"score {score} nodes {result.nodes} nps {round(result.nodes / max(seconds, 1e-6))} "
            f"time {round(1000 * seconds)} pv {' '.join(move.uci() for move in result.line)}"
        )
