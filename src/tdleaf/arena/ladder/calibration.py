"""Rating a ladder's rungs against each other. The games are the same on every machine."""

from contextlib import closing

from tdleaf.arena.ladder.games import LadderGames
from tdleaf.arena.parallel import Parallel
from tdleaf.arena.statistics.bradley_terry import fit_ratings
from tdleaf.games.interface import Game
from tdleaf.system.resources import usable_cores

Meetings = dict[tuple[str, str], list[int]]


def calibrate(game: Game, pairs: int, neighbours: int) -> tuple[dict[str, int], Meetings]:
    """Each rung meets the next few. Gives their Elo, with the first at 0, and the pairs' counts."""
    ladder = game.ladder()
    names = list(ladder.players)
    meetings = [(b, a) for at, a in enumerate(names) for b in names[at + 1 :][:neighbours]]

    def play(games: LadderGames, number: int) -> list[int]:
        a, b = map(ladder.player, meetings[number])
        return games.play(a, b, number * pairs, pairs).pairs

    with closing(Parallel([LadderGames(game) for _ in range(usable_cores())])) as parallel:
        results = dict(zip(meetings, parallel.map(play, range(len(meetings))), strict=True))
    elos = fit_ratings(results, names[0])
    return {name: round(elos[name].value) for name in names}, results
