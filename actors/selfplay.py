"""A whole batch of self-play games, in one compiled call."""

import numpy as np

from tdleaf.actors.openings import open_game
from tdleaf.arena.game_loop import GameRecord, clear_moves, play_on
from tdleaf.games.hooks import ONGOING, points
from tdleaf.games.trajectory import NOTHING, Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record
from tdleaf.jit.records import Record
from tdleaf.search.hooks import clear_search
from tdleaf.search.state import Search

# One game in so many is never stopped as decided, so that high values still answer to results.
_PLAYED_OUT = 7  # odd, since games take turns at which colour searches first


@compiled
def play_batch(
    search: Search,
    record: GameRecord,
    openings: np.ndarray,
    max_plies: int,
    decided_score: int,
    games: Trajectories,
) -> int:
    """Fill all of `games.episodes`, and as many of `games.steps` as it returns."""
    filled = 0
    for index in range(len(openings)):
        open_game(record, openings[index])
        clear_moves(record)
        clear_search(search)
        steps = games.steps[filled:]
        if search.sample.capacity:
            length = _play_for_nodes(search, record, max_plies, steps)
        else:
            is_played_out = openings[index].number % _PLAYED_OUT == 0
            _play_until_decided(search, record, max_plies, 0 if is_played_out else decided_score)
            length = record.plies
            for ply in range(length):
                copy_record(record.steps[ply], steps[ply])
        summarise(record, steps[:length], games.episodes[index])
        filled += length
    return filled


@compiled
def _play_until_decided(search: Search, record: GameRecord, max_plies: int, decided: int) -> None:
    """Both sides' searches must agree, since one alone may have missed a reply."""
    while record.game.ending == ONGOING and record.plies < max_plies:
        play_on(record, search, search, record.plies + 1)
        if decided and record.plies >= 2:
            earlier, later = record.steps[record.plies - 2], record.steps[record.plies - 1]
            low, high = min(earlier.score, later.score), max(earlier.score, later.score)
            if low >= decided or high <= -decided:
                return


@compiled
def _play_for_nodes(search: Search, record: GameRecord, max_plies: int, steps: np.ndarray) -> int:
    """For TreeStrap, whose steps are the interior nodes of every search."""
    length = 0
    while record.game.ending == ONGOING and record.plies < max_plies:
        play_on(record, search, search, record.plies + 1)
        for place in range(search.sample.count):
            copy_record(search.sample.steps[place], steps[length])
            length += steps[length].bound != NOTHING
    return length


@compiled
def summarise(record: GameRecord, steps: np.ndarray, episode: Record) -> None:
    episode.length, episode.plies = len(steps), record.plies
    episode.result = np.sign(points(record.game))
    episode.terminated = record.game.ending != ONGOING
    episode.nodes = record.nodes[0] + record.nodes[1]
