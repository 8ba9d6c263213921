"""How fast this machine's cores play."""

import statistics
from concurrent.futures import ThreadPoolExecutor

from tdleaf.actors.specs import RolloutSpec
from tdleaf.games.interface import Actor, load_game
from tdleaf.models.interface import Model
from tdleaf.search.limits import Limit
from tdleaf.system.resources import usable_cores

_BATCHES, _GAMES = 6, 50
_MOST_THREADS = 16


def seconds_a_game(model: Model, depth: int) -> float:
    """Of CPU time. Cores play at once, as that slows each."""
    actors = [load_game(model.game).actor() for _ in range(min(usable_cores(), _MOST_THREADS))]

    def play(actor: Actor) -> float:
        batches = (RolloutSpec(seed, 0, _GAMES, Limit(depth=depth)) for seed in range(_BATCHES))
        return statistics.mean(actor.rollout(batch, model).cpu_seconds for batch in batches)

    with ThreadPoolExecutor(len(actors)) as threads:
        return statistics.mean(threads.map(play, actors)) / _GAMES
