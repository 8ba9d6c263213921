"""A whole batch of self-play games, in one compiled call."""

import numpy as np

from tdleaf.arena.game_loop import GameRecord, clear_moves, play_at_random, play_on
from tdleaf.games.chess.rules.state import ONGOING, GameState, result_for_white
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record, splitmix64
from tdleaf.jit.records import Record
from tdleaf.search.iterative_deepening import clear_search
from tdleaf.search.state import Search


@compiled
def play_batch(
    search: Search,
    record: GameRecord,
    start: GameState,
    seed: int,
    first_game: int,
    opening_plies: int,
    max_plies: int,
    games: Trajectories,
) -> int:
    """Fill all of `games.episodes`, and as many of `games.steps` as it returns."""
    filled = 0
    for index in range(len(games.episodes)):
        open_game(record, start, seed, first_game + index, opening_plies)
        clear_moves(record)
        clear_search(search)
        play_on(record, search, search, max_plies)
        for ply in range(record.plies):
            copy_record(record.steps[ply], games.steps[filled + ply])
        summarise(record, games.steps[filled : filled + record.plies], games.episodes[index])
        filled += record.plies
    return filled


@compiled
def open_game(record: GameRecord, start: GameState, seed: int, number: int, plies: int) -> None:
    """A random opening that depends on the run's seed and the game's number alone."""
    while not play_at_random(record, start, seed, number, plies + number % 2):
        seed = splitmix64(seed)


@compiled
def summarise(record: GameRecord, steps: np.ndarray, episode: Record) -> None:
    episode.length, episode.plies = len(steps), record.plies
    episode.result = result_for_white(record.game)
    if len(steps):
        steps[-1].reward = episode.result
    episode.terminated = record.game.ending != ONGOING
    episode.nodes = record.nodes[0] + record.nodes[1]
