"""How many actors can one learner core serve? The figures are simulated.

The real training loop, learner and pool are fed by stand-in Ray actors that hand back recorded
games at once. The driver is held to one core, and all else to the others. The rate at which it
saturates is divided by what one real actor makes. It needs Linux and two cores.

    python benchmarks/scale.py [MODEL]
"""

import os
import sys
import tempfile
import threading
from pathlib import Path

import psutil

from tdleaf.actors.actor import ChessActor
from tdleaf.actors.specs import Rollout, RolloutSpec
from tdleaf.actors.worker import Worker
from tdleaf.cluster.connection import connected
from tdleaf.config.build import build_config
from tdleaf.config.sources import Source
from tdleaf.games.trajectory import Trajectories
from tdleaf.models.interface import Model
from tdleaf.models.lookup import read_model
from tdleaf.search.limits import Limit
from tdleaf.training.folder import read_summary
from tdleaf.training.launch import run_training
from tdleaf.training.run import Run
from tdleaf.training.start import warm_up

LIMITS = [*(Limit(depth=depth) for depth in (1, 2, 3, 4, 6, 8)), Limit(nodes=1500)]
STAND_INS = 4
# An actor at 1,500 nodes a move plays about 32 games in the second that a batch is cut to.
BATCH_GAMES = 32
SETTINGS = {"minutes": 0.6, "replay.batches": 2, "rounds.games": 2048, "yardstick.checks": 0}


def stand_in_for(recorded: list[Trajectories]) -> type:
    class StandIn(Worker):
        def rollout(self, batch: RolloutSpec, model: Model) -> Rollout:
            numbers = range(batch.first_game, batch.first_game + batch.games)
            games = Trajectories.join(recorded[number % len(recorded)] for number in numbers)
            return Rollout(games, cpu_seconds=batch.games / BATCH_GAMES)

    return StandIn


def pin(process: psutil.Process, cores: list[int]) -> None:
    for thread in process.threads():
        os.sched_setaffinity(thread.id, cores)


def saturation(recorded: list[Trajectories]) -> float:
    """New positions a second, with the default net."""
    config, (own, *others) = (
        build_config([Source("scale", SETTINGS)]),
        sorted(os.sched_getaffinity(0)),
    )
    warm_up(config)
    pin(psutil.Process(), others)  # which Ray's processes inherit
    with tempfile.TemporaryDirectory() as folder, connected(None, STAND_INS):
        from tdleaf.cluster.pool import RayActorPool

        with RayActorPool(stand_in_for(recorded), folder, STAND_INS) as pool:
            pool.wait_until_ready()
            pin(psutil.Process(), [own])
            run = Run(Path(folder), config, [])
            run_training(run, pool, lambda _: None, threading.Event(), lambda _: None)
        summary = read_summary(Path(folder))
    print(f"Width {config.model.width}, {config.replay.batches} replays, {BATCH_GAMES} a batch")
    return summary["positions"] / summary["seconds"]


def main(source: str | None = None) -> None:
    model, actor, rates = read_model(source), ChessActor(), {}
    actor.rollout(RolloutSpec(0, 0, 1, LIMITS[0]), model)
    for limit in LIMITS:
        played = actor.rollout(RolloutSpec(0, 0, 400 // (limit.depth or 2), limit), model)
        rates[limit] = len(played.games.steps) / played.cpu_seconds
    most = saturation(played.games.split(1))
    print(f"The learner's core saturates at {most:,.0f} new positions a second.")
    for limit, rate in rates.items():
        print(f"{limit}: an actor makes {rate:,.0f}, so {most / rate:,.0f} actors (simulated)")


if __name__ == "__main__":
    main(*sys.argv[1:])
