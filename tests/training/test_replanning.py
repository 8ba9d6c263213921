"""A run of minutes on a cluster that changes. These train in one process."""

import threading
import time
from contextlib import closing
from pathlib import Path

from tdleaf.actors.worker import Setup, Worker
from tdleaf.config.build import build_config
from tdleaf.config.forecast import Machine
from tdleaf.config.schedules import largest
from tdleaf.config.sources import Source, read_file
from tdleaf.tracking.events import EventLog
from tdleaf.training import replanning
from tdleaf.training.inline import InlineActor
from tdleaf.training.launch import run_training
from tdleaf.training.replanning import Replanner
from tdleaf.training.run import Run
from tdleaf.training.state import RunState

SMALL = {"model.kind": "linear", "replay.positions": 10_000, "yardstick.checks": 0}


def run_with(settings):
    return Run(Path(), build_config([Source("test", settings)]), list(settings))


def train(settings, actors, on_progress):
    """`on_progress` is given the pool too, and stops the run by returning True."""
    worker, stop = Worker(), threading.Event()
    worker.prepare(Setup.of(".", "chess"))
    pool = InlineActor(worker)
    pool.live_actors = pool.expected_actors = actors
    with closing(worker):
        run_training(
            run_with(settings),
            pool,
            lambda folder: None,
            stop,
            lambda now: on_progress(pool, now) and stop.set(),
        )


def test_only_a_lasting_change_gets_a_new_plan():
    state = RunState(machine=Machine(8, 8))
    replanner = Replanner(run_with({"minutes": 10, "td.lambda": 0.1}), state)

    def plan_at(seconds, actors):
        state.seconds, state.games = seconds, 1000 * seconds
        return replanner.new_plan(actors)

    assert not any(plan_at(*moment) for moment in [(1, 8), (4, 2), (5, 8), (50, 7), (54, 64)])
    plan = plan_at(56, 64)
    assert (plan.td.lam, plan.model.width, plan.minutes) == (
        0.1,
        run_with({"minutes": 10}).config.model.width,
        10,
    )
    assert largest(plan.search.depth) >= 5
    assert not plan_at(90, 64)
    assert not Replanner(run_with({"games": 10**6}), state).new_plan(64)


def test_a_run_is_planned_for_the_actors_that_it_gets():
    train(SMALL | {"minutes": 10}, 8, lambda pool, now: True)
    assert (
        read_file("config.toml").settings["optimiser.games"]
        > 1.3 * run_with(SMALL | {"minutes": 10}).config.optimiser.games
    )


def test_a_run_follows_a_cluster_that_shrinks(monkeypatch):
    monkeypatch.setattr(replanning, "_SETTLING_SECONDS", 1e-9)
    rounds = []

    def shrink(pool, now):
        pool.live_actors = 1
        rounds.append(now)
        return len(rounds) == 3

    train(SMALL | {"minutes": 10}, 8, shrink)
    last = [event for event, _ in EventLog(Path()).read() if "values" in event][-1]["values"]
    assert last["optimiser.games"] < read_file("config.toml").settings["optimiser.games"] / 1.5


def test_time_without_actors_spends_no_minutes():
    seconds = []

    def lose_all(pool, now):
        pool.live_actors = 0
        seconds.append(now.seconds)
        time.sleep(0.01)
        return len(seconds) == 3

    train(SMALL | {"minutes": 10}, 1, lose_all)
    assert 0 < seconds[0] == seconds[2]
