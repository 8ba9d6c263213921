"""An outside UCI engine as a player."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import chess
import chess.engine
import psutil

from tdleaf.arena.game_loop import GameRecord, play_move
from tdleaf.arena.players.builtin import BasePlayer, Clock, FlagFall, PlayerFault
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.errors import InputError
from tdleaf.games.engine import Board
from tdleaf.search.limits import Limit
from tdleaf.search.scores import DECISIVE, MATE, MAX_DEPTH, MAX_PLY
from tdleaf.uci.processes import ProcessGroup

_FAIR_OPTIONS = {"Threads": "1", "OwnBook": "false"}  # unless the user says otherwise
_GRACE = 2  # seconds past its time after which an engine counts as hung
_START_SECONDS = 60
_REPORT = re.compile(r"info .*\bdepth (\d{1,9}) .*\bscore (cp|mate) (-?\d{1,9})")
_COUNT = re.compile(r"\b(depth|nodes) (\d{1,18})\b")
_TRIAL_SECONDS = 3
# Out of any book.
_TRIAL_FENS = {"chess": "r1bq1rk1/pp2bppp/2n1pn2/2pp4/3P1B2/2PBPN2/PP1N1PPP/R2Q1RK1 b - - 1 18"}


@dataclass(frozen=True)
class Effort:
    """What one search came to. A count that the engine did not report is 0."""

    has_ended: bool
    seconds: float
    depth: int = 0
    nodes: int = 0


class UciPlayer(BasePlayer):
    """The engine is started for its first game, and again after a fault."""

    def __init__(self, spec: PlayerSpec) -> None:
        super().__init__(spec)
        self._engine: chess.engine.SimpleEngine | None = None
        self._group: ProcessGroup | None = None
        self._said: deque[str] = deque(maxlen=200)
        self._game, self._is_closed = object(), False

    def new_game(self) -> None:
        """Off the clock. python-chess sends `ucinewgame` only with a search, hence a tiny one."""
        self._game, limit = object(), self.spec.limit
        # With its own kinds of limit too, in case it ignores depth.
        tiny = chess.engine.Limit(depth=1, nodes=limit.nodes, time=0.01 if limit.is_timed else None)
        with self._faults_explained():
            self._running()
            self._ask(self.engine.board(), tiny, self.spec.patience)

    def move(self, record: GameRecord, board: Board, clocks: Sequence[Clock]) -> None:
        limit, (white, black) = self.spec.limit, clocks
        request = _request(limit)
        allowed, remaining = limit.seconds, clocks[record.game.position.side].remaining
        if remaining is not None:
            allowed = remaining
            request.white_clock, request.white_inc = white.remaining or remaining, white.increment
            request.black_clock, request.black_inc = black.remaining or remaining, black.increment
        timeout = self.spec.patience if allowed is None else allowed + _GRACE
        with self._faults_explained(PlayerFault if remaining is None else FlagFall):
            move = self._ask(board, request, timeout)
            # Glaurung charges a search with the last one's nodes, and may stop with no move.
            for again in (request, chess.engine.Limit(depth=1)) if limit.nodes else ():
                if move is None:
                    move = self._ask(board, again, timeout)
            if not move:
                raise chess.engine.EngineError("no move")
        self.engine.bound(play_move)(record, self.engine.code_of(record.game, move))
        self._note_score(record, 1 if board.turn else -1)

    def introduce(self) -> tuple[dict[str, str], list[str]]:
        """Its UCI id, and the defaults of its text options, which may name files."""
        with self._faults_explained():
            engine = self._running()
            texts = [option for option in engine.options.values() if option.type == "string"]
            return dict(engine.id), [str(option.default) for option in texts]

    def processes(self) -> list[psutil.Process]:
        return self._group.members() if self._group else []

    def try_limit(self, limit: Limit) -> Effort:
        """A search that goes on for seconds is cut short."""
        self._game, has_ended = object(), True
        with self._faults_explained():
            self._running()
            started = time.monotonic()
            try:
                self._ask(
                    self.engine.board(_TRIAL_FENS.get(self.engine.name)),
                    _request(limit),
                    _TRIAL_SECONDS,
                )
            except TimeoutError:
                has_ended = False
                self._end_process()
        reports = " ".join(line.partition("string")[0] for line in list(self._said))
        counts = {name: int(count) for name, count in _COUNT.findall(reports)}
        return Effort(has_ended, time.monotonic() - started, **counts)

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _end_process(self) -> None:
        engine, group, self._engine, self._group = self._engine, self._group, None, None
        if group:
            group.kill()
        if engine:
            with suppress(TimeoutError):  # or asyncio would reap it twice, and complain
                engine.returncode.result(_GRACE)
            engine.close()

    def _running(self) -> chess.engine.SimpleEngine:
        engine = self._engine
        if engine is None:
            engine = self._engine = self._start()
            self._configure(engine)
        return engine

    def _start(self) -> chess.engine.SimpleEngine:
        said, group = self._said, ProcessGroup()

        class Recording(chess.engine.UciProtocol):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                group.note_started(transport.get_extra_info("subprocess").pid)
                super().connection_made(transport)

            def line_received(self, line: str) -> None:
                said.append(line)

            error_line_received = line_received

        self._group = group
        if self._is_closed:
            raise chess.engine.EngineTerminatedError("closed")
        said.clear()
        timeout = min(self.spec.patience, _START_SECONDS)
        return chess.engine.SimpleEngine.popen(
            Recording, list(self.spec.command), timeout=timeout, process_group=group.id
        )

    def _configure(self, engine: chess.engine.SimpleEngine) -> None:
        try:
            offered, game = engine.options, self.engine.name
            variants = offered["UCI_Variant"].var or [] if "UCI_Variant" in offered else ["chess"]
            if game not in variants:
                raise chess.engine.EngineError(f"it does not play {game}")
            engine.configure(
                {name: text for name, text in _FAIR_OPTIONS.items() if name in offered}
            )
            engine.ping()
            self._said.clear()
            engine.configure(_as_uci(self.spec.options, offered))
            engine.ping()
            for line in list(self._said):  # an engine that refuses a value plays on without it
                if line.lower().startswith("info string error"):
                    raise chess.engine.EngineError(line.removeprefix("info string ")[:300])
        except chess.engine.EngineTerminatedError:
            raise
        except chess.engine.EngineError as error:
            self._end_process()
            raise InputError(f"{self.spec.name}: {error}") from None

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

    def _note_score(self, record: GameRecord, sign: int) -> None:
        report = next(filter(None, map(_REPORT.match, reversed(list(self._said)))), None)
        if report:
            depth, unit, amount = int(report[1]), report[2], int(report[3])
            score = max(-DECISIVE + 1, min(amount, DECISIVE - 1))
            if unit == "mate":
                plies = min(2 * abs(amount) - (amount > 0), MAX_PLY)
                score = MATE - plies if amount > 0 else plies - MATE
            record.steps[record.plies - 1]["score"] = sign * score
            record.depths[record.plies - 1] = max(1, min(depth, MAX_DEPTH))

    @contextmanager
    def _faults_explained(self, lateness: type[PlayerFault] = PlayerFault) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise self._fault("did not answer in time", lateness) from None
        except (chess.engine.EngineTerminatedError, OSError, RuntimeError) as error:
            is_alive = type(error) is chess.engine.EngineError
            raise self._fault(
                "played an illegal move" if is_alive else f"crashed ({error})"
            ) from None

    def _fault(self, what: str, kind: type[PlayerFault] = PlayerFault) -> PlayerFault:
        self._end_process()
        last_words = [line[:200] for line in list(self._said)[-3:]]
        return kind(
            f"{what}; " + (f"it last said {last_words}" if last_words else "it said nothing")
        )


def _request(limit: Limit) -> chess.engine.Limit:
    return chess.engine.Limit(time=limit.seconds, depth=limit.depth, nodes=limit.nodes)


def _as_uci(
    options: Mapping[str, str], offered: Mapping[str, chess.engine.Option]
) -> dict[str, str]:
    """python-chess reads every text but "false" as true."""
    values = dict(options)
    for name, value in options.items():
        if name in offered and offered[name].type == "check":
            if value.lower() not in ("true", "false", "1", "0"):
                raise chess.engine.EngineError(f"{name} takes true or false, not {value!r}")
            values[name] = str(value.lower() in ("true", "1")).lower()
    by_name, switch = {name.lower(): values[name] for name in values}, "uci_limitstrength"
    is_off = (
        switch in offered and by_name.get(switch, str(offered[switch].default).lower()) != "true"
    )
    if "uci_elo" in by_name and is_off:
        raise chess.engine.EngineError("UCI_Elo does nothing without UCI_LimitStrength=true")
    return values
