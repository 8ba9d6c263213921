"""A whole batch of self-play games, in one compiled call."""

from arena.loop import Scoresheet, clear_moves, play_at_random, play_on
from engine.game import ONGOING, Game, result_for_white
from engine.intrinsics import copy_record, scramble
from engine.jit import Record, compiled
from engine.search.deepening import forget
from engine.search.state import Search
from engine.trajectory import Trajectories


@compiled
def play_batch(
    search: Search,
    sheet: Scoresheet,
    start: Game,
    seed: int,
    first_game: int,
    opening_plies: int,
    max_plies: int,
    games: Trajectories,
) -> int:
    """Fill all of `games.episodes`, and as many of `games.steps` as it returns."""
    filled = 0
    for index in range(len(games.episodes)):
        open_game(sheet, start, seed, first_game + index, opening_plies)
        clear_moves(sheet)
        forget(search)
        play_on(sheet, search, search, max_plies)
        summarise(sheet, sheet.plies, games.episodes[index])
        for ply in range(sheet.plies):
            copy_record(sheet.steps[ply], games.steps[filled + ply])
        filled += sheet.plies
    return filled


@compiled
def open_game(sheet: Scoresheet, start: Game, seed: int, number: int, plies: int) -> None:
    """A random opening that depends on the run's seed and the game's number alone."""
    while not play_at_random(sheet, start, seed, number, plies + number % 2):
        seed = scramble(seed)


@compiled
def summarise(sheet: Scoresheet, length: int, episode: Record) -> None:
    episode.length, episode.plies = length, sheet.plies
    episode.result = result_for_white(sheet.game)
    episode.finished = sheet.game.ending != ONGOING
    episode.nodes = sheet.nodes[0] + sheet.nodes[1]
