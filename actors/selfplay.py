"""A whole batch of self-play games, in one compiled call."""

import numpy as np

from tdleaf.actors.openings import open_game
from tdleaf.arena.game_loop import GameRecord, clear_moves, play_on
from tdleaf.games.hooks import ONGOING, points
from tdleaf.games.trajectory import NOTHING, Trajectories
from tdleaf.jit.decorators import compiled, inlined, kernel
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
        is_played_out = openings[index].number % _PLAYED_OUT == 0
        length = _play_game(search, record, max_plies, 0 if is_played_out else decided_score, steps)
        summarise(record, steps[:length], games.episodes[index])
        filled += length
    return filled


@inlined  # each compiled caller of the search takes ten seconds to build
def _play_game(
    search: Search, record: GameRecord, max_plies: int, decided_score: int, steps: np.ndarray
) -> int:
    """It returns how many of `steps` it filled: one a ply, or TreeStrap's interior nodes."""
    length = 0
    while record.game.ending == ONGOING and record.plies < max_plies:
        play_on(record, search, search, record.plies + 1)
        for place in range(search.sample.count):
            copy_record(search.sample.steps[place], steps[length])
            length += steps[length].bound != NOTHING
        if decided_score and _is_decided(record, decided_score):
            break
    if search.sample.capacity:
        return length
    for ply in range(record.plies):  # only now, since a step records the reply to it
        copy_record(record.steps[ply], steps[ply])
    return record.plies


@kernel
def _is_decided(record: GameRecord, lead: int) -> bool:
    """Both sides' searches must agree, since one alone may have missed a reply."""
    if record.plies < 2:
        return False
    earlier, later = record.steps[record.plies - 2].score, record.steps[record.plies - 1].score
    return min(earlier, later) >= lead or max(earlier, later) <= -lead


@compiled
def summarise(record: GameRecord, steps: np.ndarray, episode: Record) -> None:
    episode.length, episode.plies = len(steps), record.plies
    episode.result = np.sign(points(record.game))
    episode.terminated = record.game.ending != ONGOING
    episode.nodes = record.nodes[0] + record.nodes[1]
