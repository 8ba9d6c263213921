"""Rating one player on this machine's cores."""

import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tdleaf.arena.ladder.games import LadderGames
from tdleaf.arena.ladder.rungs import chess_scale, rung_player
from tdleaf.arena.players.identity import examine
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.rating.adaptive import EvalResult, Goal, Meeting, rate
from tdleaf.rating.scale import Rating


def rate_player(
    player: PlayerSpec, margin: float, threads: int, on_games: Callable[[int], None]
) -> Rating:
    """Threads are enough, because compiled code and outside engines run without Python's lock."""
    examine(player)
    all_games, idle, played = (
        [LadderGames() for _ in range(threads)],
        queue.SimpleQueue[LadderGames](),
        0,
    )
    for games in all_games:
        idle.put(games)

    def meet(meeting: Meeting) -> EvalResult:
        games = idle.get()
        try:
            return games.play(
                player, rung_player(meeting.opponent), meeting.first_opening, meeting.pairs
            )
        finally:
            idle.put(games)

    def play(meetings: list[Meeting]) -> list[EvalResult]:
        nonlocal played
        results = []
        for result in executor.map(meet, meetings):
            results.append(result)
            on_games(played := played + 2 * sum(result.pairs))
        return results

    executor = ThreadPoolExecutor(threads)
    try:
        return rate(chess_scale(), play, Goal(margin), job_pairs=8)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for _ in range(2):  # again at the end, for an engine that was just starting
            for games in all_games:
                games.close()
            executor.shutdown()
