"""An outside UCI engine as a player."""

import asyncio
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import chess
import chess.engine

from arena.contestants import Contestant
from arena.loop import Scoresheet, play_move
from arena.players import Clock, Player, PlayerFault
from engine.errors import InputError
from engine.notation import from_chess_move
from engine.search.scores import DECISIVE, MATE, MAX_DEPTH, MAX_PLY

_FAIR_OPTIONS = {"Threads": "1", "OwnBook": "false"}  # unless the user says otherwise
_GRACE = 2  # seconds past its time after which an engine counts as hung
_START_SECONDS = 60
_REPORT = re.compile(r"info .*\bdepth (\d{1,9}) .*\bscore (cp|mate) (-?\d{1,9})")


class OutsidePlayer(Player):
    """The engine is started for its first game, and again after a fault."""

    def __init__(self, who: Contestant) -> None:
        super().__init__(who)
        self._engine: chess.engine.SimpleEngine | None = None
        self._said: deque[str] = deque(maxlen=8)
        self._game, self._is_closed = object(), False

    def new_game(self) -> None:
        """Off the clock. python-chess sends `ucinewgame` only with a search, hence a tiny one."""
        self._game = object()
        with self._faults_explained():
            self._engine = self._engine or self._start()
            self._ask(chess.Board(), chess.engine.Limit(depth=1), self.who.patience)

    def move(self, sheet: Scoresheet, board: chess.Board, clocks: Sequence[Clock]) -> None:
        limit, (white, black) = self.who.limit, clocks
        request = chess.engine.Limit(time=limit.seconds, depth=limit.depth, nodes=limit.nodes)
        allowed, remaining = limit.seconds, clocks[sheet.game.position.side].remaining
        if remaining is not None:
            allowed = remaining
            request.white_clock, request.white_inc = white.remaining or remaining, white.increment
            request.black_clock, request.black_inc = black.remaining or remaining, black.increment
        with self._faults_explained():
            move = self._ask(
                board, request, self.who.patience if allowed is None else allowed + _GRACE
            )
            if not move:
                raise chess.engine.EngineError("no move")
        play_move(sheet, from_chess_move(sheet.game, move))
        self._note_score(sheet, 1 if board.turn else -1)

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _end_process(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            engine.close()

    def _start(self) -> chess.engine.SimpleEngine:
        said = self._said

        class Recording(chess.engine.UciProtocol):
            def line_received(self, line: str) -> None:
                said.append(line)

            error_line_received = line_received

        if self._is_closed:
            raise chess.engine.EngineTerminatedError("closed")
        # In a process group of its own, or Ctrl-C would look like a crash.
        timeout = min(self.who.patience, _START_SECONDS)
        engine = chess.engine.SimpleEngine.popen(
            Recording, list(self.who.command), timeout=timeout, setpgrp=True
        )
        try:
            fair = {name: value for name, value in _FAIR_OPTIONS.items() if name in engine.options}
            engine.configure(fair)
            engine.configure({name: _as_uci(value) for name, value in self.who.options.items()})
        except chess.engine.EngineTerminatedError:
            raise
        except chess.engine.EngineError as error:
            engine.close()
            raise InputError(f"{self.who.name}: {error}") from None
        return engine

    def _ask(
        self, board: chess.Board, limit: chess.engine.Limit, timeout: float
    ) -> chess.Move | None:
        if self._engine is None:
            raise chess.engine.EngineTerminatedError("closed")
        self._said.clear()
        protocol = self._engine.protocol
        # SimpleEngine.play would wait for ever on a search that is limited by nodes or depth.
        search = protocol.play(board, limit, game=self._game)
        return asyncio.run_coroutine_threadsafe(search, protocol.loop).result(timeout).move

    def _note_score(self, sheet: Scoresheet, sign: int) -> None:
        report = next(filter(None, map(_REPORT.match, reversed(list(self._said)))), None)
        if report:
            depth, unit, amount = int(report[1]), report[2], int(report[3])
            score = max(-DECISIVE + 1, min(amount, DECISIVE - 1))
            if unit == "mate":
                plies = min(2 * abs(amount) - (amount > 0), MAX_PLY)
                score = MATE - plies if amount > 0 else plies - MATE
            sheet.steps[sheet.plies - 1]["score"] = sign * score
            sheet.depths[sheet.plies - 1] = max(1, min(depth, MAX_DEPTH))

    @contextmanager
    def _faults_explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise self._fault("did not answer in time") from None
        except (chess.engine.EngineTerminatedError, OSError, RuntimeError) as error:
            is_alive = type(error) is chess.engine.EngineError
            raise self._fault(
                "played an illegal move" if is_alive else f"crashed ({error})"
            ) from None

    def _fault(self, what: str) -> PlayerFault:
        self._end_process()
        last_words = [line[:200] for line in list(self._said)[-3:]]
        return PlayerFault(
            f"{what}; " + (f"it last said {last_words}" if last_words else "it said nothing")
        )


def _as_uci(value: str) -> str:
    """python-chess reads every text but "false" as true."""
    return value.lower() if value.lower() in ("true", "false") else value
