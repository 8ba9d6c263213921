"""Two players who meet again and again, each opening once with each colour."""

from tdleaf.arena.matches.results import Pair
from tdleaf.arena.pgn import game_to_pgn
from tdleaf.arena.players.builtin import BasePlayer, ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.games.engine import Board


class Pairing:
    def __init__(self, a: PlayerSpec, b: PlayerSpec, wants_pgn: bool = False) -> None:
        self._players = player_for(a), player_for(b)
        self._referee = Referee(self._players[0].engine)
        self._wants_pgn = wants_pgn

    def change_players(self, a: PlayerSpec, b: PlayerSpec) -> None:
        """A model's search tables are kept for the next model, and an engine keeps running."""
        self._players = reused(self._players[0], a), reused(self._players[1], b)

    def play(self, number: int, opening: Board) -> Pair:
        points, seconds, nodes, forfeits, pgn = [], [0.0, 0.0], 0, [], ""
        record = self._referee.record
        # A is White in game 0, so `colour ^ game` is the player.
        for game in range(2):
            white, black = self._players[game], self._players[game ^ 1]
            outcome = self._referee.play(white, black, opening)
            points.append(-outcome.points if game else outcome.points)
            nodes += int(record.nodes.sum())
            for colour in range(2):
                seconds[colour ^ game] += outcome.seconds[colour]
            if outcome.forfeiter is not None:
                loser = outcome.forfeiter ^ game
                name = self._players[loser].spec.name
                report = f"game {2 * number + game + 1}: {name} {outcome.ending}"
                forfeits.append((loser, report))
            if self._wants_pgn:
                pgn += game_to_pgn(
                    opening, record, outcome, white.spec, black.spec, f"{number + 1}.{game + 1}"
                )
        return Pair(points, seconds, nodes, forfeits, pgn)

    def close(self) -> None:
        """Also cuts short a pair that another thread is playing."""
        self._referee.is_stopped = True
        for player in self._players:
            player.close()


def reused(player: BasePlayer, spec: PlayerSpec) -> BasePlayer:
    if player.spec is spec:
        return player
    if isinstance(player, ModelPlayer) and spec.model:
        player.configure(spec)
        return player
    player.close()
    return player_for(spec)
