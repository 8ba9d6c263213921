"""How much of many cores' time goes to games and learning?

    python benchmarks/scale.py                  # simulated, for 16, 64 and 256 cores
    python benchmarks/scale.py --real 1 2 4 8   # real runs on so many of this machine's cores

The simulation plays out each default plan from costs that it first measures here: games, the
learner's tasks and serial part, thread hand-offs, batches and broadcasts. It leaves out a real
network, and any slowing of memory beyond what two threads show. Each real run is also simulated,
which checks the model. It needs Linux and two idle cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scaling.costs import RayCosts, learner_costs, model_of_widths, ray_costs
from scaling.simulation import Outcome, Simulation

from tdleaf.arena.ladder.rungs import fixed_chess_net
from tdleaf.config.build import build_config
from tdleaf.config.forecast import MOST_LEARNER_CORES, Machine
from tdleaf.config.schedules import value_at
from tdleaf.config.schema import Config
from tdleaf.config.sources import Source, read_file
from tdleaf.models.interface import Model
from tdleaf.models.lookup import read_model
from tdleaf.tracking.store import sqlite_uri
from tdleaf.training.folder import CONFIG, read_summary

LARGEST_MACHINE = 64  # more cores are a cluster, whose head has the learner's cores and no actors


def simulate(config: Config, cores: int, head_cores: int, model: Model, ray: RayCosts) -> Outcome:
    learner = learner_costs(config, model, value_at(config.search.depth, 0.5))
    print(
        f"With {config.optimiser.games} games a step and a net {config.model.width} wide, "
        f"the learner is {learner.two_threads:.2f} times as fast on two threads as on one."
    )
    return Simulation(config, cores, head_cores, model, learner, ray).run()


def describe(outcome: Outcome, cores: int) -> str:
    return (
        f"{outcome.useful_seconds / outcome.seconds / cores:.1%} busy, "
        f"{outcome.games / outcome.seconds:,.0f} games/s; the learner works "
        f"{outcome.learner_seconds / outcome.seconds:.0%} of the time, "
        f"on up to {max(outcome.threads)} threads; "
        f"actors wait for {outcome.idle_seconds / outcome.seconds / cores:.1%}, "
        f"and rating takes {outcome.rating_seconds / outcome.seconds / cores:.1%}"
    )


def simulated_plan(cores: int, minutes: float, ray: RayCosts) -> None:
    head_cores = MOST_LEARNER_CORES * (cores > LARGEST_MACHINE)
    machine = Machine(cores - head_cores, head_cores or cores)
    config = build_config([Source("scale", {"minutes": minutes})], machine=machine)
    model = model_of_widths(config.model.width, config.model.attack_width)
    outcome = simulate(config, cores, head_cores, model, ray)
    print(f"{cores} cores, {minutes:g} minutes, simulated: {describe(outcome, cores)}", flush=True)


def real_run(cores: int, minutes: float, ray: RayCosts) -> None:
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    if len(chosen) < cores:
        sys.exit(f"This machine has {len(chosen)} cores, and not {cores}.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        subprocess.run(
            [
                sys.executable,
                "-P",
                "-m",
                "tdleaf",
                "train",
                f"--minutes={minutes}",
                "--out",
                folder,
            ],
            env=os.environ | {"MLFLOW_TRACKING_URI": sqlite_uri(Path(scratch, "mlflow.db"))},
            preexec_fn=lambda: os.sched_setaffinity(0, chosen),
            capture_output=True,
            check=True,
        )
        summary, model = read_summary(folder), read_model(folder)
        config = build_config([read_file(folder / CONFIG)])
    print(
        f"{cores} cores, {minutes:g} minutes, real: "
        f"{summary['cpu_seconds'] / summary['seconds'] / cores:.1%} busy, "
        f"{summary['games'] / summary['seconds']:,.0f} games/s, "
        "Elo {elo:.0f} [{elo_low:.0f}, {elo_high:.0f}]".format(**summary)
    )
    print(f"    simulated: {describe(simulate(config, cores, 0, model, ray), cores)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cores", type=int, nargs="*", default=[16, 64, 256])
    parser.add_argument("--real", action="store_true", help="train on this machine")
    parser.add_argument("--minutes", type=float, help="default: 10, or 1 for real runs")
    options = parser.parse_args()
    ray = ray_costs(fixed_chess_net())
    driver, trip = (1e3 * (fixed + 100 * each) for fixed, each in (ray.driver, ray.trip))
    print(
        f"A batch of 100 games costs the driver {driver:.1f} ms, and its actor {trip:.1f} ms. "
        f"A broadcast takes {1e3 * ray.broadcast:.1f} ms."
    )
    for cores in options.cores:
        if options.real:
            real_run(cores, options.minutes or 1, ray)
        else:
            simulated_plan(cores, options.minutes or 10, ray)


if __name__ == "__main__":
    main()
