"""Self-play on this process's own threads, without Ray or MLflow."""

import dataclasses
import math
import queue
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

from tdleaf.actors.specs import Rollout, RolloutSpec
from tdleaf.config.schema import Config
from tdleaf.errors import InputError
from tdleaf.games.interface import Actor, load_game
from tdleaf.models.interface import Model
from tdleaf.system.resources import usable_cores
from tdleaf.workbench.games import Games

MOST_GAMES = 1_000_000  # at once, which take 12 GB
_BATCH_GAMES = 16  # so that Ctrl-C is soon obeyed
_MOST_THREADS = 256

# By game. They hold nothing that changes what is played.
_idle_actors = defaultdict[str, queue.SimpleQueue[Actor]](queue.SimpleQueue)


class SelfPlay:
    def __init__(self, config: Config, threads: int | None) -> None:
        if config.sparring.opponents:
            raise InputError("sparring.opponents: only tdleaf.train plays outside engines")
        if threads is not None and not 1 <= threads <= _MOST_THREADS:
            raise InputError(f"threads = {threads}: should be from 1 to {_MOST_THREADS}")
        self._config, self._threads = config, threads or usable_cores()
        self._book = load_game(config.game).book(config, None)

    def play(self, model: Model, first_game: int, games: int, progress: float) -> Games:
        if not (isinstance(games, Integral) and 1 <= games <= MOST_GAMES):
            raise InputError(f"games = {games}: should be a whole number from 1 to {MOST_GAMES:,}")
        numbers = range(first_game, first_game + games)
        whole = RolloutSpec.of(self._config, progress, numbers, self._book)
        parts = min(max(math.ceil(games / _BATCH_GAMES), self._threads), games)
        batches = dataclasses.replace(whole, keeps_moves=True).cut(parts)
        with ThreadPoolExecutor(self._threads) as threads:
            rollouts = list(threads.map(lambda batch: _rollout(batch, model), batches))
        return Games(Rollout.join(rollouts), self._config)


def _rollout(batch: RolloutSpec, model: Model) -> Rollout:
    game, idle = load_game(model.game), _idle_actors[model.game]
    try:
        actor = idle.get_nowait()
    except queue.Empty:
        actor = game.actor()
    with game.blamed():
        rollout = actor.rollout(batch, model)
    idle.put(actor)
    return rollout
