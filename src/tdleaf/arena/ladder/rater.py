"""Rating one player on this machine's cores."""

from collections.abc import Callable
from contextlib import closing

from tdleaf.arena.ladder.games import rating_games
from tdleaf.arena.parallel import Parallel
from tdleaf.arena.players.identity import examine
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.games.interface import load_game
from tdleaf.rating.adaptive import EvalResult, Goal, Meeting, rate
from tdleaf.rating.scale import Rating


def rate_player(
    player: PlayerSpec, margin: float, threads: int, on_games: Callable[[int], None]
) -> Rating:
    examine(player)
    game, played = load_game(player.game), 0

    def play(meetings: list[Meeting]) -> list[EvalResult]:
        nonlocal played
        results = []
        for result in parallel.map(lambda games, meeting: games.meet(player, meeting), meetings):
            results.append(result)
            on_games(played := played + 2 * sum(result.pairs) + len(result.scores))
        return results

    with closing(Parallel([rating_games(game) for _ in range(threads)])) as parallel:
        return rate(game.scale(), play, Goal(margin), job_pairs=8)
