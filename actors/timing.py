"""How fast this machine's cores play."""

import statistics
from concurrent.futures import ThreadPoolExecutor

from tdleaf.actors.actor import ChessActor, ready_actor
from tdleaf.actors.specs import RolloutSpec
from tdleaf.models.lookup import read_model
from tdleaf.search.limits import Limit
from tdleaf.system.resources import usable_cores

_BATCHES, _GAMES = 6, 50
_MOST_THREADS = 16


def seconds_a_game() -> float:
    """Of CPU time, for the shipped model at depth 3. Cores play at once, as that slows each."""
    model, actors = read_model(), [ready_actor() for _ in range(min(usable_cores(), _MOST_THREADS))]

    def play(actor: ChessActor) -> float:
        batches = (RolloutSpec(seed, 0, _GAMES, Limit(depth=3)) for seed in range(_BATCHES))
        return statistics.mean(actor.rollout(batch, model).cpu_seconds for batch in batches)

    with ThreadPoolExecutor(len(actors)) as threads:
        return statistics.mean(threads.map(play, actors)) / _GAMES
