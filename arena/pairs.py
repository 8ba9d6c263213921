"""Two players who meet again and again, each opening once with each colour."""

import chess

from arena.contestants import Contestant
from arena.games import Referee, player_for
from arena.pgn import game_to_pgn
from arena.results import Pair


class Pairing:
    def __init__(
        self, a: Contestant, b: Contestant, wants_pgn: bool = False, times_moves: bool = False
    ) -> None:
        self._players, self._referee = (player_for(a), player_for(b)), Referee(times_moves)
        self._wants_pgn = wants_pgn

    def play(self, number: int, opening: chess.Board) -> Pair:
        results, seconds, nodes, forfeits, pgn = [], [0.0, 0.0], 0, [], ""
        sheet = self._referee.sheet
        # A is White in game 0, so `colour ^ game` is the player.
        for game in range(2):
            white, black = self._players[game], self._players[game ^ 1]
            outcome = self._referee.play(white, black, opening)
            results.append(-outcome.result if game else outcome.result)
            nodes += int(sheet.nodes.sum())
            for colour in range(2):
                seconds[colour ^ game] += outcome.seconds[colour]
            if outcome.forfeiter is not None:
                loser = outcome.forfeiter ^ game
                name = self._players[loser].who.name
                report = f"game {2 * number + game + 1}: {name} {outcome.ending}"
                forfeits.append((loser, report))
            if self._wants_pgn:
                pgn += game_to_pgn(
                    opening, sheet, outcome, white.who, black.who, f"{number + 1}.{game + 1}"
                )
        return Pair(results, seconds, nodes, forfeits, pgn)

    def close(self) -> None:
        """Also cuts short a pair that another thread is playing."""
        self._referee.is_dismissed = True
        for player in self._players:
            player.close()
