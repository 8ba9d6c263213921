"""One game between any two players, with clocks and forfeits."""

import time
from dataclasses import dataclass

import chess

from tdleaf.arena.game_loop import GAME_RECORD, MAX_PLIES, clear_moves, play_on
from tdleaf.arena.players.builtin import (
    BasePlayer,
    Clock,
    FlagFall,
    ModelPlayer,
    PlayerFault,
    RandomPlayer,
)
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.games.chess.rules.notation import load_board, to_chess_move
from tdleaf.games.chess.rules.pieces import WHITE
from tdleaf.games.chess.rules.state import ENDINGS, ONGOING, result_for_white
from tdleaf.jit.records import new
from tdleaf.uci.client import UciPlayer

TIME_MARGIN = 0.05  # seconds that a clock may be overdrawn, for the delays of pipes and threads
FLAG_DRAW = "ran out of time against a side that cannot mate"


@dataclass(frozen=True)
class Outcome:
    result: int  # for White: 1, 0 or -1
    ending: str
    forfeiter: int | None  # the colour that lost by a fault, which `ending` describes
    seconds: list[float]  # by colour


def player_for(spec: PlayerSpec) -> BasePlayer:
    if spec.model:
        return ModelPlayer(spec, spec.model)
    return UciPlayer(spec) if spec.command else RandomPlayer(spec)


class Referee:
    """Plays games one after another. `record` holds the moves of the latest."""

    def __init__(self) -> None:
        self.record = new(GAME_RECORD)
        self.is_stopped = False  # set from another thread, to cut a game short

    def play(
        self, white: BasePlayer, black: BasePlayer, opening: chess.Board, max_plies: int = MAX_PLIES
    ) -> Outcome:
        record, game, players = self.record, self.record.game, (white, black)
        load_board(game, opening)
        clear_moves(record)
        board, seconds, side = opening.copy(), [0.0, 0.0], WHITE
        clocks = [Clock(player.spec.limit.clock, player.spec.limit.increment) for player in players]
        try:
            for side in range(1 if white is black else 2):
                players[side].new_game()
            are_untimed = not (white.spec.limit.is_timed or black.spec.limit.is_timed)
            if white.search is not None and black.search is not None and are_untimed:
                play_on(record, white.search, black.search, max_plies)
                seconds = (record.nanoseconds / 1e9).tolist()
            while game.ending == ONGOING and record.plies < max_plies and not self.is_stopped:
                side, started = int(game.position.side), time.monotonic()
                try:
                    players[side].move(record, board, clocks)
                finally:
                    seconds[side] += (spent := time.monotonic() - started)
                _charge(clocks[side], spent)
                board.push(to_chess_move(record.moves[record.plies - 1]))
        except PlayerFault as fault:
            record.plies = len(board.move_stack) - len(opening.move_stack)  # a late move is void
            if isinstance(fault, FlagFall) and board.has_insufficient_material(not board.turn):
                return Outcome(0, FLAG_DRAW, None, seconds)
            return Outcome(-1 if side == WHITE else 1, str(fault), side, seconds)
        return Outcome(result_for_white(game), ENDINGS[game.ending], None, seconds)


def _charge(clock: Clock, seconds: float) -> None:
    if clock.remaining is None:
        return
    if seconds > clock.remaining + TIME_MARGIN:
        raise FlagFall(f"lost on time: it took {seconds:.3f} s with {clock.remaining:.3f} s left")
    clock.remaining = max(clock.remaining - seconds, 0) + clock.increment
