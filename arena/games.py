"""One game between any two players, with clocks and forfeits."""

import time
from dataclasses import dataclass

import chess

from arena.contestants import Contestant
from arena.loop import MAX_PLIES, SCORESHEET, clear_moves, play_on
from arena.outside import OutsidePlayer
from arena.players import Clock, ModelPlayer, Player, PlayerFault, RandomPlayer
from engine.game import ENDINGS, ONGOING, result_for_white
from engine.jit import new
from engine.notation import load_board, to_chess_move
from engine.pieces import WHITE

TIME_MARGIN = 0.05  # seconds that a clock may be overdrawn, for the delays of pipes and threads


@dataclass(frozen=True)
class Outcome:
    result: int  # for White: 1, 0 or -1
    ending: str
    forfeiter: int | None  # the colour that lost by a fault, which `ending` describes
    seconds: list[float]  # by colour; zero in a game that stays in compiled code


def player_for(who: Contestant) -> Player:
    if who.model:
        return ModelPlayer(who, who.model)
    return OutsidePlayer(who) if who.command else RandomPlayer(who)


class Referee:
    """Plays games one after another. `sheet` holds the moves of the latest."""

    def __init__(self) -> None:
        self.sheet = new(SCORESHEET)
        self.is_dismissed = False  # set from another thread, to cut a game short

    def play(
        self, white: Player, black: Player, opening: chess.Board, max_plies: int = MAX_PLIES
    ) -> Outcome:
        sheet, game, players = self.sheet, self.sheet.game, (white, black)
        load_board(game, opening)
        clear_moves(sheet)
        board, seconds, side = opening.copy(), [0.0, 0.0], WHITE
        clocks = [Clock(player.who.limit.clock, player.who.limit.increment) for player in players]
        try:
            for side in range(1 if white is black else 2):
                players[side].new_game()
            are_untimed = not (white.who.limit.is_timed or black.who.limit.is_timed)
            if isinstance(white, ModelPlayer) and isinstance(black, ModelPlayer) and are_untimed:
                play_on(sheet, white.searcher.state, black.searcher.state, max_plies)
            while game.ending == ONGOING and sheet.plies < max_plies and not self.is_dismissed:
                side, started = int(game.position.side), time.monotonic()
                players[side].move(sheet, board, clocks)
                spent = time.monotonic() - started
                seconds[side] += spent
                _charge(clocks[side], spent)
                board.push(to_chess_move(sheet.moves[sheet.plies - 1]))
        except PlayerFault as fault:
            return Outcome(-1 if side == WHITE else 1, str(fault), side, seconds)
        return Outcome(result_for_white(game), ENDINGS[game.ending], None, seconds)


def _charge(clock: Clock, seconds: float) -> None:
    if clock.remaining is None:
        return
    if seconds > clock.remaining + TIME_MARGIN:
        raise PlayerFault(
            f"lost on time: it took {seconds:.3f} s with {clock.remaining:.3f} s left"
        )
    clock.remaining = max(clock.remaining - seconds, 0) + clock.increment
