"""How fast this machine's cores play."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tdleaf.actors.specs import Rollout, RolloutSpec
from tdleaf.games.interface import Actor, load_game
from tdleaf.models.interface import Model
from tdleaf.models.patches import patches_of, with_patches
from tdleaf.search.limits import Limit
from tdleaf.system.resources import usable_cores

_BATCHES, _GAMES = 6, 50
_MOST_THREADS = 16


class Seconds(NamedTuple):
    """Of CPU time."""

    a_game: float
    a_node: float


def time_games(model: Model, depth: int) -> Seconds:
    """Cores play at once, as that slows each."""
    model = with_patches(model, patches_of(model))  # or a table would be cleared for each batch
    actors = [load_game(model.game).actor() for _ in range(min(usable_cores(), _MOST_THREADS))]

    def play(actor: Actor) -> list[Rollout]:
        batches = (RolloutSpec(seed, 0, _GAMES, Limit(depth=depth)) for seed in range(_BATCHES))
        return [actor.rollout(batch, model) for batch in batches]

    with ThreadPoolExecutor(len(actors)) as threads:
        played = [rollout for rollouts in threads.map(play, actors) for rollout in rollouts]
    seconds = max(sum(rollout.cpu_seconds for rollout in played), 1e-9)
    nodes = sum(int(rollout.games.episodes["nodes"].sum()) for rollout in played)
    return Seconds(seconds / (len(played) * _GAMES), seconds / max(nodes, 1))
