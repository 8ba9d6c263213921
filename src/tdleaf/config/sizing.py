"""Sizing a run's steps and rounds, so that one learner keeps all of a machine's cores busy.

With no machine, as for a budget of games, the sizes are the largest that cost no strength.
"""

from typing import NamedTuple

from tdleaf.config.forecast import DISPATCH_SECONDS, Machine, threads_needed
from tdleaf.config.schema import MAX_ROUND_GAMES, MAX_STEP_GAMES
from tdleaf.games.interface import Costs

_MOST_SHARDS = 16
_SHARD_GAMES, _FEWEST_SHARD_GAMES = 14, 10  # smaller shards spend their time on being added up
_SMALLEST_ROUND = 3 / 8  # of the usual size
_LEAST_ROUND_SECONDS = 0.15
_DRIVER_LOAD = 0.4  # the share of the driver's time for sending batches
_STALENESS = 0.1  # a round's games, over all that the model has learned from


class Stage(NamedTuple):
    depth: int
    replays: int
    costs: Costs


def fitted_stage(
    game_seconds: dict[int, float], replays: list[int], step_seconds: float, machine: Machine | None
) -> Stage:
    """The first depth, with the first number of replays, at which the learner keeps up."""
    for depth, seconds in game_seconds.items():
        for count in replays:
            stage = Stage(depth, count, Costs(seconds, (1 + count) * step_seconds))
            if not machine or threads_needed(stage.costs, machine.cores) <= machine.most_threads:
                return stage
    return stage


def step_shape(
    games: int, may_grow: bool, stages: list[Stage], machine: Machine | None
) -> tuple[int, int]:
    """A step's games and shards. Shards are a power of two, so that threads share them evenly."""
    shards = 1 << min(max(games // _SHARD_GAMES, 2), _MOST_SHARDS).bit_length() - 1
    if machine:
        needed = max(threads_needed(stage.costs, machine.cores) for stage in stages)
        shards = max(shards, min(1 << (needed - 1).bit_length(), machine.most_threads))
    if may_grow and shards > 2:
        games = min(max(games, shards * _FEWEST_SHARD_GAMES), MAX_STEP_GAMES)
    return games, shards


def round_games(
    stage: Stage, step: int, usual: int, length: float, learned_from: float, machine: Machine | None
) -> int:
    """Whole steps. Rounds start small, since stale weights do most harm while they change fast.

    `usual` is the size for a run whose `length` is 1.
    """
    games = usual * max(length, 1) ** 0.75
    if machine:
        seconds = max(_LEAST_ROUND_SECONDS, machine.cores * DISPATCH_SECONDS / _DRIVER_LOAD)
        games = max(games, seconds * machine.cores / sum(stage.costs))
    games = max(min(games, _STALENESS * learned_from), _SMALLEST_ROUND * usual)
    return step * max(min(round(games / step), MAX_ROUND_GAMES // step), 1)
