"""What the game loop needs from a player, and the players that live in this process."""

from collections.abc import Sequence
from dataclasses import dataclass

from tdleaf.arena.game_loop import GameRecord, new_record, play_best_move, try_random_move
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.errors import TdleafError
from tdleaf.games.engine import Board
from tdleaf.games.hooks import GameState
from tdleaf.games.interface import load_game
from tdleaf.jit.records import new
from tdleaf.models.interface import Model
from tdleaf.search.searcher import Searcher
from tdleaf.search.state import Search
from tdleaf.search.time_management import Timer, think, time_limits_for


@dataclass
class Clock:
    remaining: float | None
    increment: float


class PlayerFault(TdleafError):
    """A player crashed, hung, ran out of time or played an illegal move."""


class FlagFall(PlayerFault):
    """A player's clock ran out."""


class BasePlayer:
    search: Search | None = None  # if it has one, compiled code can move for it
    _has_rehearsed = False

    def __init__(self, spec: PlayerSpec) -> None:
        self.spec, self.engine = spec, load_game(spec.game).engine

    def new_game(self) -> None:
        """A timed player first rehearses one move, so that no compiling is on its clock."""
        if self.spec.limit.is_timed and not self._has_rehearsed:
            record, board = new_record(self.engine), self.engine.board()
            self.engine.load(record.game, board)
            self.move(record, board, [Clock(0, 0)] * 2)
            self._has_rehearsed = True

    def move(self, record: GameRecord, board: Board, clocks: Sequence[Clock]) -> None:
        """Play one move on the record. `board` shows the same game, and White's clock is first."""
        raise NotImplementedError

    def close(self) -> None:
        """Also cuts short a game that another thread is playing."""


class RandomPlayer(BasePlayer):
    def __init__(self, spec: PlayerSpec) -> None:
        super().__init__(spec)
        self.search = new(self.engine.search)
        self.search.random_percent = 100

    def move(self, record: GameRecord, board: Board, clocks: Sequence[Clock]) -> None:
        self.engine.bound(try_random_move)(record, self.search)


class ModelPlayer(BasePlayer):
    def __init__(self, spec: PlayerSpec, model: Model) -> None:
        self.searcher = Searcher(model)
        self.engine = self.searcher.engine
        self.search = self.searcher.state
        self.configure(spec)

    def configure(self, spec: PlayerSpec) -> None:
        """Take on another limit, and other weights if `spec` has any. Start a new game next."""
        self.spec = spec
        if spec.model:
            self.searcher.set_model(spec.model)
        self.searcher.set_limits(spec.limit.depth, spec.limit.nodes)
        self.searcher.state.random_percent = spec.random_percent
        self.searcher.fit_table_to_limits()

    def new_game(self) -> None:
        super().new_game()
        self.searcher.new_game()

    def move(self, record: GameRecord, board: Board, clocks: Sequence[Clock]) -> None:
        if not self.engine.bound(try_random_move)(record, self.search):
            self.think(record.game, clocks[record.game.position.side].remaining)
            self.engine.bound(play_best_move)(record, self.search)

    def think(self, game: GameState, remaining: float | None = None) -> None:
        limit = self.spec.limit
        self.searcher.set_limits(limit.depth, limit.nodes)
        timer = Timer(
            self.searcher, time_limits_for(remaining, limit.increment, None, limit.seconds)
        )
        timer.start()
        think(self.searcher, game, timer)

    def close(self) -> None:
        self.searcher.stop()
