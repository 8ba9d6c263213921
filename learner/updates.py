"""A round's updates, in one compiled call that any number of threads share.

A step's games are cut into shards, each with a gradient of its own, and the weights into blocks.
Neither depends on the threads, so the result does not either.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdleaf.jit.decorators import compiled, specialised
from tdleaf.jit.teams import Member, claims_task
from tdleaf.learner.gradients import add_gradient, both_views, follow_traces
from tdleaf.learner.optimisers import Optimiser, step_block
from tdleaf.learner.replay import Store, steps_of
from tdleaf.learner.targets import Rule
from tdleaf.models.interface import ValueFunction


class Work(NamedTuple):
    """What there is to learn from one round."""

    store: Store
    new_games: np.ndarray  # `STORED_GAME`s
    games: np.ndarray  # those of every update, new and replayed
    updates: np.ndarray  # `UPDATE`s
    rule: Rule
    measuring_rule: Rule  # for the error that is reported
    follows_traces: bool
    gradients: np.ndarray  # [shard, weight], all 0 between updates
    squared_errors: np.ndarray  # [shard], to be filled


def _learn(member: Member, workspace: Any, optimiser: Optimiser, work: Work) -> None:
    weights, blocks, gradients = optimiser.weights, optimiser.layout.blocks, work.gradients
    shards, rule, no_gradient = len(gradients), work.rule, weights[:0]
    while claims_task(member, shards):
        shard = member.place.task
        for game in shard_of(work.new_games, shard, shards):
            steps = steps_of(work.store, game)
            work.squared_errors[shard] += add_gradient(
                workspace, weights, work.measuring_rule, steps, game.terminated, no_gradient
            )
    for update in work.updates:
        while claims_task(member, shards):
            shard = member.place.task
            for game in shard_of(work.games[update.first : update.end], shard, shards):
                steps, ended = steps_of(work.store, game), game.terminated
                if work.follows_traces:
                    follow_traces(workspace, weights, rule, steps, ended, update.rate, weights)
                else:
                    add_gradient(workspace, weights, rule, steps, ended, gradients[shard])
        while claims_task(member, len(blocks)):
            step_block(optimiser, blocks[member.place.task], gradients, update)


def learning_loop(value_function: ValueFunction) -> Callable[[Member, Any, Optimiser, Work], None]:
    """Each thread of a team calls it, with a workspace of its own."""
    return specialised(_learn, **both_views(value_function))


@compiled
def shard_of(games: np.ndarray, shard: int, shards: int) -> np.ndarray:
    """Consecutive games, with about an equal share of the positions."""
    total = 1
    for game in games:
        total += game.length
    first = end = passed = 0
    for game in games:
        own = (passed + game.length // 2) * shards // total
        first, end, passed = first + (own < shard), end + (own <= shard), passed + game.length
    return games[first:end]
