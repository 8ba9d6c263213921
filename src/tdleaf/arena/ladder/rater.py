"""Rating one player on this machine's cores."""

from collections.abc import Callable
from contextlib import closing

from tdleaf.arena.ladder.games import LadderGames
from tdleaf.arena.ladder.rungs import chess_scale, rung_player
from tdleaf.arena.parallel import Parallel
from tdleaf.arena.players.identity import examine
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.rating.adaptive import EvalResult, Goal, Meeting, rate
from tdleaf.rating.scale import Rating


def rate_player(
    player: PlayerSpec, margin: float, threads: int, on_games: Callable[[int], None]
) -> Rating:
    examine(player)
    played = 0

    def meet(games: LadderGames, meeting: Meeting) -> EvalResult:
        opponent, first_opening, pairs = meeting
        return games.play(player, rung_player(opponent), first_opening, pairs)

    def play(meetings: list[Meeting]) -> list[EvalResult]:
        nonlocal played
        results = []
        for result in parallel.map(meet, meetings):
            results.append(result)
            on_games(played := played + 2 * sum(result.pairs))
        return results

    with closing(Parallel([LadderGames() for _ in range(threads)])) as parallel:
        return rate(chess_scale(), play, Goal(margin), job_pairs=8)
