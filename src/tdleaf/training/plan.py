"""What a run would do, worked out without starting it."""

import bisect
import contextlib
import platform
import time
from dataclasses import dataclass

from tdleaf.cluster.options import ACTOR_BYTES, MAX_ACTORS
from tdleaf.config.budgets import with_budget
from tdleaf.config.build import build_config, settings_of
from tdleaf.config.effects import check_effects
from tdleaf.config.forecast import START, Machine, busy_share, forecast
from tdleaf.config.schedules import largest, tidy
from tdleaf.config.schema import Config
from tdleaf.config.sources import Settings, Source
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.models.interface import SparseArchitecture
from tdleaf.storage.files import MEGABYTE, write_text
from tdleaf.system.resources import usable_cores
from tdleaf.system.user_folders import cache_folder
from tdleaf.tracking.download import starting_model

WELL_USED = 0.8  # of the cores' time
_FIXED_BYTES = 600 * MEGABYTE  # the driver's code, Ray's head and the MLflow sync
_KEPT_PLY_BYTES = 28  # in either format
_SPARSE_DISK_BYTES = 12  # for each weight, if a tenth of them is ever used
_SPEED_LASTS_SECONDS = 3600


@dataclass(frozen=True)
class Plan:
    """Its figures are forecasts, for cores as fast as this machine's."""

    cores: int
    core_speed: float
    games: int
    minutes: float
    cpu_minutes: float
    busy: float  # the share of the cores' time that goes to games and learning
    learner_threads: int  # at most
    usable_cores: int  # the most that these settings keep well used
    memory_mb: int
    driver_memory_mb: int
    disk_mb: int
    settings: Settings
    settings_for_games: Settings  # the same run, with a budget of games


def plan(sources: list[Source], cores: int | None) -> Plan:
    if cores is not None and not 1 <= cores <= MAX_ACTORS:
        raise InputError(f"cores = {cores}: should be from 1 to {MAX_ACTORS:,}")
    starting_model.cache_clear()
    cores = cores or usable_cores()
    config = build_config(sources, machine=Machine(cores, cores))
    check_effects(sources, [config])
    machine, settings = Machine(cores, cores, _core_speed(config.game)), settings_of(config)
    stretches = forecast(config, machine)
    for_games = settings if config.games else with_budget(settings, config, machine, START, None)
    cpu_seconds = sum(stretch.cpu_seconds for stretch in stretches)
    driver_bytes, disk_bytes = _bytes_needed(config, for_games["games"])
    return Plan(
        cores=cores,
        core_speed=machine.speed,
        games=for_games["games"],
        minutes=tidy(stretches[-1].end.seconds / 60, 3),
        cpu_minutes=tidy(cpu_seconds / 60, 3),
        busy=round(busy_share(stretches, cores), 2),
        learner_threads=max(stretch.threads for stretch in stretches),
        usable_cores=_most_cores(config, machine.speed),
        memory_mb=(driver_bytes + cores * ACTOR_BYTES) // MEGABYTE,
        driver_memory_mb=driver_bytes // MEGABYTE,
        disk_mb=disk_bytes // MEGABYTE + 1,
        settings=settings,
        settings_for_games=for_games,
    )


def _most_cores(config: Config, speed: float) -> int:
    def is_too_many(cores: int) -> bool:
        return busy_share(forecast(config, Machine(cores, cores, speed)), cores) < WELL_USED

    return max(bisect.bisect(range(1, MAX_ACTORS + 1), False, key=is_too_many), 1)


def _bytes_needed(config: Config, games: int) -> tuple[int, int]:
    """The driver's memory, and the run folder at its fullest."""
    game = load_game(config.game)
    architecture = game.initial_model(config).architecture
    weights = sum(spec.size for spec in architecture.tensors.values())
    step_bytes, stored = game.engine.step.itemsize, config.replay.positions
    # Weights, their average and Adam's moments, as floats.
    learner = 4 * 5 * weights
    if isinstance(architecture, SparseArchitecture):
        return _FIXED_BYTES + 26 * weights, _SPARSE_DISK_BYTES * weights
    # A round is held in Ray's store with the next, joined, and waiting for the replay buffer.
    rounds = 4 * largest(config.rounds.games) * game.usual_steps * step_bytes
    memory = 2 * learner + 4 * weights * config.learner.shards + rounds + stored * step_bytes
    checkpoint = learner + min(stored, games * game.usual_steps) * step_bytes
    models = 2 * weights * (config.yardstick.checks + 2)
    kept = len({*config.keep.formats}) * games // config.keep.every * game.usual_steps
    checkpoints = 3 * checkpoint  # two are kept, and one is being written
    return _FIXED_BYTES + memory, checkpoints + models + kept * _KEPT_PLY_BYTES


def _core_speed(game: str) -> float:
    """It is remembered for a while, so that plans can be compared."""
    path = cache_folder() / f"speed-{platform.node()}-{game}.txt"
    with contextlib.suppress(OSError, ValueError):
        speed = float(path.read_text(encoding="ascii"))
        if time.time() - path.stat().st_mtime < _SPEED_LASTS_SECONDS and 0 < speed < 100:
            return speed
    speed = tidy(load_game(game).speed(), 3)
    with contextlib.suppress(OSError):
        write_text(path, str(speed))
    return speed
