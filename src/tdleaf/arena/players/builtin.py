"""What the game loop needs from a player, and the players that live in this process."""

from collections.abc import Sequence
from dataclasses import dataclass

import chess

from tdleaf.arena.game_loop import GameRecord, play_best_move, play_move
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.errors import TdleafError
from tdleaf.games.chess.rules.state import GameState
from tdleaf.models.interface import Model
from tdleaf.search.searcher import Searcher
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
    def __init__(self, spec: PlayerSpec) -> None:
        self.spec = spec

    def new_game(self) -> None:
        pass

    def move(self, game_record: GameRecord, board: chess.Board, clocks: Sequence[Clock]) -> None:
        """Play one move on the record. `board` shows the same game, and White's clock is first."""
        raise NotImplementedError

    def close(self) -> None:
        """Also cuts short a game that another thread is playing."""


class RandomPlayer(BasePlayer):
    def move(self, game_record: GameRecord, board: chess.Board, clocks: Sequence[Clock]) -> None:
        game = game_record.game
        # The position's hash chooses, so that a match can be played again move for move.
        play_move(
            game_record,
            int(game.moves[hash((int(game.position.key), int(game.ply))) % game.move_count]),
        )


class ModelPlayer(BasePlayer):
    def __init__(self, spec: PlayerSpec, model: Model) -> None:
        self.searcher = Searcher(model)
        self.configure(spec)

    def configure(self, spec: PlayerSpec) -> None:
        """Take on another limit, and other weights if `spec` has any. Start a new game next."""
        self.spec = spec
        if spec.model:
            self.searcher.set_model(spec.model)
        self.searcher.set_limits(spec.limit.depth, spec.limit.nodes)
        self.searcher.fit_table_to_limits()

    def new_game(self) -> None:
        self.searcher.new_game()

    def move(self, game_record: GameRecord, board: chess.Board, clocks: Sequence[Clock]) -> None:
        self.think(game_record.game, clocks[game_record.game.position.side].remaining)
        play_best_move(game_record, self.searcher.state)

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
