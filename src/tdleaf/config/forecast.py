"""How long a run's games will take on some cores, and how busy those will be."""

import itertools
import math
from typing import NamedTuple

from tdleaf.config.schedules import points_of, value_at
from tdleaf.config.schema import Config
from tdleaf.games.interface import Costs, load_game

MOST_LEARNER_CORES = 16
LEARNER_LOAD = 0.7  # the most that is planned: a learner that falls behind leaves actors idle
_LONGEST_BATCH_SECONDS, _MOST_BATCH_GAMES = 1.0, 512  # so that little is lost with an actor
# `benchmarks/scale.py` measures these.
DISPATCH_SECONDS = 1e-3  # the driver's, for each batch
_ROUND_SECONDS, _GAME_SECONDS = 2e-3, 1.5e-6  # the driver's, outside the learner's threads
# These are estimates, fitted to real runs on two cores or assumed.
_THREAD_EFFICIENCY = 0.85
_TRIP_SECONDS = 6e-3  # of CPU time for each batch, in the driver, Ray and the actor
_BESIDE_CORES = 0.09  # that checkpoints, tracking and Ray keep busy
MOST_CHECK_SECONDS = 15  # a rating ends sooner if it is precise enough


class Machine(NamedTuple):
    cores: int = 2  # for the actors, who share them with the learner
    learner_cores: int = 2  # of the driver's machine
    speed: float = 1  # of a core, against those on which the game's costs were measured

    @property
    def most_threads(self) -> int:
        return min(self.learner_cores, MOST_LEARNER_CORES)


class Position(NamedTuple):
    """How far a run has come."""

    games: float = 0
    seconds: float = 0


class Stretch(NamedTuple):
    """A part of a run in which no setting changes the cost of a game."""

    start: Position
    end: Position
    cpu_seconds: float  # of the games and the learner
    threads: int


START, LAPTOP = Position(), Machine()


def forecast(config: Config, machine: Machine, start: Position = START) -> list[Stretch]:
    """From `start` to the end of the budget."""
    schedules = config.search.depth, config.search.nodes, config.replay.batches, config.rounds.games
    first, stretches = config.progress(*start), []
    rating = _rating_share(config, machine)
    changes = {time for schedule in schedules for time, _ in points_of(schedule) if time > first}
    for begin, end in itertools.pairwise(sorted({first, *changes, 1})):
        costs = Costs(
            *(cost / machine.speed for cost in load_game(config.game).costs(config, begin))
        )
        threads = learner_threads(config, costs, machine)
        pace = _seconds_a_game(config, begin, costs, machine.cores, threads, rating)
        games = (end - begin) * (config.games or 60 * (config.minutes or 0) / pace)
        reached = Position(start.games + games, start.seconds + games * pace)
        stretches.append(Stretch(start, reached, games * sum(costs), threads))
        start = reached
    return stretches


def learner_threads(config: Config, costs: Costs, machine: Machine) -> int:
    """The fewest that keep up with the actors, and that take a step's shards in whole turns."""
    if config.learner.threads:
        return config.learner.threads
    shards = config.learner.shards
    needed = min(threads_needed(costs, machine.cores), machine.most_threads, shards)
    turns = max(shards // needed, math.ceil(shards / machine.most_threads))
    return math.ceil(shards / turns)


def threads_needed(costs: Costs, cores: int) -> int:
    busy_cores = cores * costs.learner / max(costs.actor + costs.learner, 1e-9)
    # On a few cores a late learner leaves just its own idle, which costs less than a thread more.
    return max(math.ceil(busy_cores / LEARNER_LOAD - 0.5), 1)


def batch_count(games: int, game_seconds: float, actors: int) -> int:
    """That a round is cut into: as many for each actor, unless sending them would take longer."""
    most_games = min(_LONGEST_BATCH_SECONDS / game_seconds, _MOST_BATCH_GAMES)
    count = actors * math.ceil(games / (actors * most_games))
    worth_sending = math.ceil(math.sqrt(games * game_seconds / DISPATCH_SECONDS))
    return min(count, max(worth_sending, math.ceil(games / most_games)), games)


def busy_share(stretches: list[Stretch], cores: int) -> float:
    """Of the cores' time, what goes to games and learning."""
    used = sum(stretch.cpu_seconds for stretch in stretches)
    return used / (cores * (stretches[-1].end.seconds - stretches[0].start.seconds))


def _rating_share(config: Config, machine: Machine) -> float:
    """Of the run's CPU time. The final rating comes after the budget, and has the other half."""
    by_games = (config.games or 0) * sum(load_game(config.game).costs(config, 0.5))
    cpu_seconds = by_games or 60 * (config.minutes or 0) * machine.cores
    most = config.yardstick.checks * MOST_CHECK_SECONDS / cpu_seconds
    return min(config.yardstick.share / 2, most)


def _seconds_a_game(
    config: Config, progress: float, costs: Costs, cores: int, threads: int, rating: float
) -> float:
    """The slowest of the cores, the learner and the driver sets it."""
    games = value_at(config.rounds.games, progress)
    playing = games * costs.actor
    batches = batch_count(games, costs.actor, cores)
    slowest_batch = playing / batches * (1 + 0.4 * math.sqrt(math.log(batches) * batches / games))
    sharing = max(min(threads, cores) * _THREAD_EFFICIENCY, 1)
    learning = games * (costs.learner / sharing + _GAME_SECONDS) + _ROUND_SECONDS
    dispatching = batches * DISPATCH_SECONDS
    useful = playing + games * costs.learner
    all_cores = (useful * (1 + rating) + batches * _TRIP_SECONDS) / (cores - _BESIDE_CORES)
    waiting = (dispatching + slowest_batch + learning) / config.rounds.in_play
    return max(all_cores, learning, dispatching, waiting) / games
