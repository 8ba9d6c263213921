"""What each part of a run costs, measured on the real actor, learner, driver and Ray."""

import functools
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from tdleaf.actors.specs import RolloutSpec
from tdleaf.actors.worker import Setup, Worker
from tdleaf.arena.ladder.rungs import fixed_chess_net
from tdleaf.cluster.connection import connected
from tdleaf.config.schema import Config
from tdleaf.games.interface import load_game
from tdleaf.games.trajectory import Trajectories
from tdleaf.learner.learner import Hyperparameters, Learner
from tdleaf.learner.optimisers import UPDATE, new_optimiser, step_block
from tdleaf.learner.replay import Replay
from tdleaf.learner.updates import shard_of
from tdleaf.models.interface import Model
from tdleaf.models.parameters import dequantise
from tdleaf.search.limits import Limit
from tdleaf.storage.container import Format

CHESS = load_game("chess")
STEP = CHESS.engine.step
actor = functools.cache(CHESS.actor)


@dataclass(frozen=True)
class LearnerCosts:
    """In seconds. One step is a loop over shards and then a loop over blocks."""

    shards: np.ndarray  # [sample, shard], for steps of real games
    blocks: np.ndarray
    game_length: float  # of those games
    measuring: float  # for each new game
    sharing: float  # the factor by which tasks are slower on two threads, barriers included
    two_threads: float  # the speed of a whole update on two threads, over that on one
    hand_off: float  # for each thread that joins a round
    serial_round: float  # in Python, with rounding the weights
    serial_game: float
    records: float  # each time that metrics are logged
    checkpoint: float  # CPU time, in the background


@dataclass(frozen=True)
class RayCosts:
    """In seconds, as a part for each batch and a part for each of its games."""

    driver: tuple[float, float]  # CPU time, taken to hold Python's lock throughout
    others: tuple[float, float]  # CPU time of the actor's process and of Ray's own
    trip: tuple[float, float]  # for which an actor has no game to play
    broadcast: float
    background: float  # the cores that Ray keeps busy while nothing happens


@functools.cache
def model_of_widths(width: int, attack_width: int) -> Model:
    """A trained net, cut down or with idle units added, to play games at that size's speed."""
    trained = fixed_chess_net()
    sizes = {"width": width, "attack_width": attack_width}
    architecture, tensors = trained.architecture.model_copy(update=sizes), {}
    for name, spec in architecture.tensors.items():
        tensors[name] = np.zeros(spec.dimensions, np.int16)
        if name in trained.tensors:
            kept = trained.tensors[name][..., : spec.dimensions[-1]]
            tensors[name][..., : kept.shape[-1]] = kept
    return Model(architecture, tensors)


@functools.cache
def played(model: Model, depth: int) -> tuple[Trajectories, np.ndarray]:
    """Some games, and each one's seconds."""
    count = max(1600 // 2**depth, 100)
    rollout = actor().rollout(RolloutSpec(0, 0, count, Limit(depth=depth)), model)
    nodes = rollout.games.episodes["nodes"]
    return rollout.games, rollout.cpu_seconds * nodes / nodes.sum()


def median_seconds(action, repeats: int = 5, clock=time.perf_counter) -> float:
    def once() -> float:
        started = clock()
        action()
        return clock() - started

    return statistics.median(once() for _ in range(repeats))


def seconds_on_threads(tasks: np.ndarray, threads: int) -> float:
    """Each task goes to the first thread that is free."""
    free_at = np.zeros(threads)
    for task in tasks:
        free_at[free_at.argmin()] += task
    return free_at.max()


def learner_costs(config: Config, model: Model, depth: int) -> LearnerCosts:
    step, shards, pool = config.optimiser.games, config.learner.shards, played(model, depth)[0]
    singles, rng = pool.split(1), np.random.default_rng(0)
    parts = [Trajectories.join(singles[i] for i in rng.integers(len(singles), size=step))] * 4
    games, learner = Trajectories.join(parts), Learner(model, config, STEP)
    for _ in range(config.replay.positions // len(games.steps) + 1):
        learner._replay.add(games)

    def update(replays: int, threads: int, new: Trajectories = games) -> float:
        hyper = Hyperparameters(lam=0.5, rate=1e-5, replays=replays)
        return median_seconds(lambda: learner.update(new, hyper, threads))

    few, many, on_two = update(0, 1), update(8, 1), update(8, 2)
    shared = on_two - update(0, 2)
    one_step, blocks = (many - few) / 32, _block_seconds(model, shards)
    stored = Replay(STEP, len(pool.steps)).add(pool)
    draws = [rng.choice(stored, step) for _ in range(50)]
    lengths = [[shard_of(each, i, shards)["length"].sum() for i in range(shards)] for each in draws]
    shard_seconds = np.array(lengths) / np.sum(lengths, axis=1).mean() * (one_step - blocks.sum())
    ideal = np.mean([seconds_on_threads(each, 2) for each in shard_seconds])
    ideal += seconds_on_threads(blocks, 2)
    checkpoint = _checkpoint_seconds(learner)

    learner.weights._learn = lambda *_: None  # what is left is the part that no thread shares
    small, large = update(8, 1, parts[0]), update(8, 1)
    serial_game = max(large - small, 0) / (3 * step)
    costs = LearnerCosts(
        shards=shard_seconds,
        blocks=blocks,
        game_length=len(games.steps) / len(games.episodes),
        measuring=max(few - large - 4 * one_step, 0) / (4 * step),
        sharing=max(shared / 32 / ideal, 1),
        two_threads=many / on_two,
        hand_off=max(update(8, 16, parts[0]) - small, 0) / 15,
        serial_round=max(small - step * serial_game, 0) + median_seconds(learner.model),
        serial_game=serial_game + median_seconds(lambda: Trajectories.join(parts)) / (4 * step),
        records=median_seconds(lambda: CHESS.metrics(model, games)),
        checkpoint=checkpoint,
    )
    learner.close()
    return costs


def _block_seconds(model: Model, shards: int) -> np.ndarray:
    weights = dequantise(model).flat
    optimiser = new_optimiser(model.architecture, weights, weights.copy(), is_adam=True)[0]
    gradients, update = np.zeros((shards, len(weights)), np.float32), np.ones(1, UPDATE)[0]
    blocks = optimiser.layout.blocks
    whole = median_seconds(
        lambda: [step_block(optimiser, block, gradients, update) for block in blocks], 9
    )
    return whole * (blocks["end"] - blocks["start"]) / len(weights)


def _checkpoint_seconds(learner: Learner) -> float:
    with tempfile.TemporaryDirectory() as folder, learner.frozen_state() as state:
        save = functools.partial(Format("state", 0).save, Path(folder, "state"), {}, state)
        return median_seconds(save, 1, time.process_time)


def ray_costs(model: Model) -> RayCosts:
    """With a real actor and real games, which leave Ray's own code out of the caches."""

    def others() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(True))

    def clocks() -> np.ndarray:
        return np.array([time.process_time(), others(), time.perf_counter()])

    with tempfile.TemporaryDirectory() as folder, connected(None, 1):
        from tdleaf.cluster.pool import RayActorPool

        with RayActorPool(Worker, Setup.of(folder, "chess"), 1) as pool:
            pool.wait_until_ready()

            def per_batch(size: int, count: int) -> np.ndarray:
                """Each has new weights, as in a run that has a batch or two for each actor."""
                weights = [pool.broadcast(model) for _ in range(count)]
                spec, before = RolloutSpec(0, 0, size, Limit(depth=1)), clocks()
                jobs = [pool.submit("rollout", spec, each) for each in weights]
                playing = sum(job.result().cpu_seconds for job in jobs)
                spent = clocks() - before
                return (spent - [idle[0] * spent[2], idle[1] * spent[2] + playing, playing]) / count

            time.sleep(5)  # for the end of Ray's start-up
            before = clocks()
            time.sleep(5)
            idle = (clocks() - before)[:2] / 5
            sizes = 25, 200
            per_batch(sizes[0], 10)
            small, large = per_batch(sizes[0], 150), per_batch(sizes[1], 50)
            broadcast = median_seconds(lambda: pool.broadcast(model), 21)
    per_game = np.maximum(large - small, 0) / (sizes[1] - sizes[0])
    return RayCosts(*zip(small - sizes[0] * per_game, per_game, strict=True), broadcast, idle.sum())
