"""One UCI `go`: a search on a thread of its own, which reports and answers exactly once."""

import math
import threading
import time
from collections.abc import Callable

from tdleaf.errors import PluginError
from tdleaf.games.engine import Move
from tdleaf.games.hooks import GameState, points
from tdleaf.search.searcher import SearchResult
from tdleaf.search.team import SearchTeam
from tdleaf.search.time_management import Timer, think, time_limits_for
from tdleaf.uci.options import Options
from tdleaf.uci.parsing import Go
from tdleaf.uci.win_rates import wdl

_QUIET_SECONDS = 0.05  # the first depths are not worth the time that reporting them takes
_LONGEST_SURE_MATE = 3
_PLIES_FOR_REDUCTIONS = 16
_TABLEBASE_WIN = 20_000  # centipawns, as other engines report one


class UciSearch(threading.Thread):
    def __init__(
        self,
        team: SearchTeam,
        game: GameState,
        go: Go,
        options: Options,
        say: Callable[[str], None],
    ) -> None:
        super().__init__(daemon=True)
        self._team, self._game, self._go, self._options, self._say = team, game, go, options, say
        self._may_answer, self._began = threading.Event(), time.monotonic()
        self._last_report: list[SearchResult] = []

        numbers, colour = go.numbers, "b" if game.position.side else "w"
        moves_to_go = max(numbers.get("movestogo", 0), 0)
        remaining, increment = go.seconds(f"{colour}time"), go.seconds(f"{colour}inc") or 0
        if remaining is None:  # with only the opponent's clock given, the search must still end
            remaining = go.seconds("wtime" if colour == "b" else "btime")
        move_time, overhead = go.seconds("movetime"), options.overhead_ms / 1000
        limits = time_limits_for(remaining, increment, moves_to_go, move_time, overhead)
        self._timer = Timer(team, limits)
        has_limit = bool(numbers.keys() - {"winc", "binc", "movestogo"})
        self.is_endless = go.ponder or go.infinite or not has_limit

        moves = [team.main.engine.code_of(game, move) for move in go.search_moves]
        # Pruning can hide a sacrifice, so a short mate is looked for without it.
        is_selective = numbers.get("mate", math.inf) > _LONGEST_SURE_MATE
        team.prepare(numbers.get("depth"), numbers.get("nodes"), moves, is_selective)
        if not go.ponder:
            self.ponder_hit()

    def ponder_hit(self) -> None:
        if not self._go.infinite:
            self._timer.start()
            self._may_answer.set()

    def finish(self) -> None:
        """Stop, and return once the answer has been given."""
        self._team.stop()
        self._may_answer.set()
        self.join()
        self._timer.cancel()

    def run(self) -> None:
        line: list[Move] = []
        if self._game.move_count:
            try:
                line = self._think()
            except PluginError as error:
                self._say(f"info string error: {' '.join(str(error).split())}")
        else:
            is_mate = self._team.main.engine.bound(points)(self._game) != 0
            self._say(f"info depth 0 score {'mate' if is_mate else 'cp'} 0")
        self._may_answer.wait()
        self._say(f"bestmove {' ponder '.join(move.uci() for move in line[:2]) or '0000'}")

    def _think(self) -> list[Move]:
        try:
            think(self._team, self._game, self._timer, self._after_depth)
        finally:
            self._team.end()
        self._report()
        return self._last_report[0].line

    def _after_depth(self) -> None:
        if "mate" in self._go.numbers:
            result, wanted = self._team.main.result(), max(self._go.numbers["mate"], 1)
            last_depth = 2 * wanted - 1 + _PLIES_FOR_REDUCTIONS * (wanted > _LONGEST_SURE_MATE)
            if 0 < (result.mate or 0) <= wanted or result.depth >= last_depth:
                self._team.stop()
        if self.is_endless or time.monotonic() - self._began > _QUIET_SECONDS:
            self._report()

    def _report(self) -> None:
        results, seconds = self._team.results(), time.monotonic() - self._began
        if results == self._last_report:
            return
        self._last_report, nodes = results, self._team.nodes
        for number, result in enumerate(results, 1):
            self._say(
                f"info depth {result.depth} seldepth {self._team.main.state.seldepth} "
                f"multipv {number} score {self._score(result)} nodes {nodes} "
                f"nps {round(nodes / max(seconds, 1e-6))} time {round(1000 * seconds)} "
                f"pv {' '.join(move.uci() for move in result.line)}"
            )

    def _score(self, result: SearchResult) -> str:
        """What the tablebases know comes before the search's guess."""
        known, chances = self._go.known_result, wdl(result.score)
        score = f"cp {result.score}" if result.mate is None else f"mate {result.mate}"
        if known is not None and (result.mate is None or known == 0):
            score = f"cp {known * _TABLEBASE_WIN}"
            chances = 1000 * (known > 0), 1000 * (known == 0), 1000 * (known < 0)
        return score + " wdl {} {} {}".format(*chances) * self._options.shows_wdl
