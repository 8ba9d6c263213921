"""What the game loop needs from a player, and the players that live in this process."""

from collections.abc import Sequence
from dataclasses import dataclass

import chess

from arena.contestants import Contestant
from arena.loop import Scoresheet, play_best_move, play_move
from arena.timing import Timer, allowance_for, think
from engine.errors import TdleafError
from engine.game import Game
from engine.model import Model
from engine.searcher import Searcher


@dataclass
class Clock:
    remaining: float | None
    increment: float


class PlayerFault(TdleafError):
    """A player crashed, hung, ran out of time or played an illegal move."""


class FlagFall(PlayerFault):
    """A player's clock ran out."""


class Player:
    def __init__(self, who: Contestant) -> None:
        self.who = who

    def new_game(self) -> None:
        pass

    def move(self, sheet: Scoresheet, board: chess.Board, clocks: Sequence[Clock]) -> None:
        """Play one move on the sheet. `board` shows the same game, and White's clock is first."""
        raise NotImplementedError

    def close(self) -> None:
        """Also cuts short a game that another thread is playing."""


class RandomPlayer(Player):
    def move(self, sheet: Scoresheet, board: chess.Board, clocks: Sequence[Clock]) -> None:
        game = sheet.game
        # The position's hash is the dice, so that a match can be played again move for move.
        play_move(
            sheet, int(game.moves[hash((int(game.position.key), int(game.ply))) % game.move_count])
        )


class ModelPlayer(Player):
    def __init__(self, who: Contestant, model: Model) -> None:
        self.searcher = Searcher(model)
        self.become(who)

    def become(self, who: Contestant) -> None:
        """Take on another limit, and other weights if `who` has any. Start a new game next."""
        self.who = who
        if who.model:
            self.searcher.set_model(who.model)
        self.searcher.set_limits(who.limit.depth, who.limit.nodes)
        self.searcher.fit_table_to_limits()

    def new_game(self) -> None:
        self.searcher.new_game()

    def move(self, sheet: Scoresheet, board: chess.Board, clocks: Sequence[Clock]) -> None:
        self.think(sheet.game, clocks[sheet.game.position.side].remaining)
        play_best_move(sheet, self.searcher.state)

    def think(self, game: Game, remaining: float | None = None) -> None:
        limit = self.who.limit
        self.searcher.set_limits(limit.depth, limit.nodes)
        timer = Timer(self.searcher, allowance_for(remaining, limit.increment, None, limit.seconds))
        timer.start()
        think(self.searcher, game, timer)

    def close(self) -> None:
        self.searcher.stop()
