"""What a stretch of training came to, as metrics. docs/metrics.md explains each."""

import logging
import math
import time
from collections import Counter

import numpy as np

from tdleaf.cluster.jobs import ActorPool
from tdleaf.games.trajectory import Trajectories

_ADVICE_SECONDS = 15

log = logging.getLogger("tdleaf")


class Window:
    """Totals since the metrics were last logged."""

    def __init__(self, pool: ActorPool) -> None:
        self._pool, self._totals = pool, Counter[str]()
        self._started, self._busy_before = time.monotonic(), pool.busy_seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def games(self) -> int:
        return self._totals["games"]

    def add(
        self, games: Trajectories, error: float, staleness: int, learning_seconds: float
    ) -> None:
        episodes = games.episodes
        self._totals.update(
            {
                "games": len(episodes),
                "positions": len(games.steps),
                "nodes": episodes["nodes"].sum(),
                "plies": episodes["plies"].sum(),
                "draws": np.count_nonzero(episodes["terminated"] & (episodes["result"] == 0)),
                "cut_off": np.count_nonzero(~episodes["terminated"]),
                "squared_error": error**2 * len(games.steps),
                "staleness": staleness * len(episodes),
                "learning_seconds": learning_seconds,
            }
        )

    def metrics(self) -> dict[str, float]:
        totals, seconds, actors = self._totals, self.seconds, self._pool.live_actors
        busy_seconds = self._pool.busy_seconds - self._busy_before
        return {
            "td_error": math.sqrt(totals["squared_error"] / max(totals["positions"], 1)),
            "draw_rate": totals["draws"] / self.games,
            "cut_off_rate": totals["cut_off"] / self.games,
            "game_length": totals["plies"] / self.games,
            "games_per_second": self.games / seconds,
            "positions_per_second": totals["positions"] / seconds,
            "nodes_per_second": totals["nodes"] / seconds,
            "cluster/live_actors": actors,
            "cluster/replayed_batches": self._pool.repeated_jobs,
            "cluster/weight_staleness": totals["staleness"] / self.games,
            "cluster/learner_load": totals["learning_seconds"] / seconds,
            "cluster/actor_load": min(busy_seconds / seconds / max(actors, 1), 1),
        }


class Adviser:
    """Says once, for each cause, when actors have stood idle for a while."""

    def __init__(self) -> None:
        self._idle_seconds, self._told = 0.0, set[bool]()

    def observe(self, metrics: dict[str, float], seconds: float) -> None:
        actors, load = metrics["cluster/live_actors"], metrics["cluster/actor_load"]
        # One actor's worth of idleness is no waste where the learner shares the actors' cores.
        is_wasteful = load < 0.6 and actors * (1 - load) > 1.3
        self._idle_seconds = self._idle_seconds + seconds if is_wasteful else 0
        learner_is_full = metrics["cluster/learner_load"] > 0.8
        if self._idle_seconds < _ADVICE_SECONDS or learner_is_full in self._told:
            return
        self._told.add(learner_is_full)
        advice = (
            "the learner is the bottleneck. Give the driver's machine more cores, lower "
            "replay.batches, or raise search.depth, or optimiser.games with learner.shards"
            if learner_is_full
            else f"the rounds are too small. Raise rounds.games, to {16 * actors:.0f} or more"
        )
        log.warning(
            "The %d actors are idle %.0f%% of the time: %s.", actors, 100 * (1 - load), advice
        )
