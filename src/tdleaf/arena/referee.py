"""One game between any two players, with clocks and forfeits."""

import time
from dataclasses import dataclass

from tdleaf.arena.game_loop import clear_moves, new_record, play_on
from tdleaf.arena.players.builtin import (
    BasePlayer,
    Clock,
    FlagFall,
    ModelPlayer,
    PlayerFault,
    RandomPlayer,
)
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.games.engine import Board, Engine
from tdleaf.games.hooks import FIRST_PLAYER, ONGOING, points
from tdleaf.search.scores import MAX_PLIES
from tdleaf.uci.client import UciPlayer

TIME_MARGIN = 0.05  # seconds that a clock may be overdrawn, for the delays of pipes and threads
FLAG_DRAW = "ran out of time against a side that cannot mate"


@dataclass(frozen=True)
class Outcome:
    points: float  # of the first player, who is White in chess
    ending: str
    forfeiter: int | None  # the colour that lost by a fault, which `ending` describes
    seconds: list[float]  # by colour

    @property
    def result(self) -> int:
        return (self.points > 0) - (self.points < 0)


def player_for(spec: PlayerSpec) -> BasePlayer:
    if spec.model:
        return ModelPlayer(spec, spec.model)
    return UciPlayer(spec) if spec.command else RandomPlayer(spec)


class Referee:
    """Plays games one after another. `record` holds the moves of the latest."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.record = engine, new_record(engine)
        self.is_stopped = False  # set from another thread, to cut a game short

    def play(
        self, white: BasePlayer, black: BasePlayer, opening: Board, max_plies: int = MAX_PLIES
    ) -> Outcome:
        record, game, players = self.record, self.record.game, (white, black)
        engine, bound = self.engine, self.engine.bound
        engine.load(game, opening)
        bound(clear_moves)(record)
        board, seconds, side = opening.copy(), [0.0, 0.0], FIRST_PLAYER
        clocks = [Clock(player.spec.limit.clock, player.spec.limit.increment) for player in players]
        try:
            for side in range(1 if white is black else 2):
                players[side].new_game()
            are_untimed = not (white.spec.limit.is_timed or black.spec.limit.is_timed)
            if white.search is not None and black.search is not None and are_untimed:
                bound(play_on)(record, white.search, black.search, max_plies)
                seconds = (record.nanoseconds / 1e9).tolist()
            while game.ending == ONGOING and record.plies < max_plies and not self.is_stopped:
                side, started = int(game.position.side), time.monotonic()
                try:
                    players[side].move(record, board, clocks)
                finally:
                    seconds[side] += (spent := time.monotonic() - started)
                _charge(clocks[side], spent)
                board.push(engine.move_of(record.moves[record.plies - 1]))
        except PlayerFault as fault:
            record.plies = len(board.move_stack) - len(opening.move_stack)  # a late move is void
            if isinstance(fault, FlagFall) and board.has_insufficient_material(not board.turn):
                return Outcome(0, FLAG_DRAW, None, seconds)
            return Outcome(-1 if side == FIRST_PLAYER else 1, str(fault), side, seconds)
        return Outcome(bound(points)(game), engine.endings[game.ending], None, seconds)


def _charge(clock: Clock, seconds: float) -> None:
    if clock.remaining is None:
        return
    if seconds > clock.remaining + TIME_MARGIN:
        raise FlagFall(f"lost on time: it took {seconds:.3f} s with {clock.remaining:.3f} s left")
    clock.remaining = max(clock.remaining - seconds, 0) + clock.increment
