"""A run on many cores, event by event, with every duration taken from measured costs.

It follows the training loop: a few rounds are in play, actors take batches oldest first, and the
learner takes a round once its slowest batch is in.
"""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from scaling.costs import LearnerCosts, RayCosts, played, seconds_on_threads
from tdleaf.config.forecast import MOST_CHECK_SECONDS, Machine, batch_count, learner_threads
from tdleaf.config.schedules import value_at
from tdleaf.config.schema import Config
from tdleaf.games.interface import Costs
from tdleaf.models.interface import Model

RATING_JOB_SECONDS = 0.25


@dataclass
class Round:
    games: int
    replays: int
    depth: int
    unfinished: int = 0
    cpu_seconds: float = 0


@dataclass
class Outcome:
    seconds: float = 0
    games: int = 0
    useful_seconds: float = 0  # of CPU time, on the games that were learned and on learning them
    learner_seconds: float = 0  # for which the learner was busy
    idle_seconds: float = 0  # of actors that had no batch to take
    rating_seconds: float = 0
    threads: set[int] = field(default_factory=set)


class Simulation:
    """With `head_cores`, the driver has a machine of its own. Otherwise every core has an actor."""

    def __init__(
        self,
        config: Config,
        cores: int,
        head_cores: int,
        model: Model,
        learner: LearnerCosts,
        ray: RayCosts,
    ) -> None:
        self._config, self._model, self._learner, self._ray = config, model, learner, ray
        self._actors, self._is_shared = cores - head_cores, not head_cores
        self._machine = Machine(self._actors, head_cores or cores)
        self._rng, self._now, self._outcome = np.random.default_rng(0), 0.0, Outcome()
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._numbers = itertools.count()
        self._rounds, self._jobs = deque[Round](), deque[tuple[Round | None, int, float]]()
        self._idle = list(range(self._actors))
        self._work_left = np.full(self._actors, math.inf)  # CPU seconds
        self._doing: dict[int, tuple[Round | None, int]] = {}
        self._driver_free_at, self._running_threads, self._is_learning = 0.0, 0, False
        self._threads, self._checks, self._logged_at = 1, 0, 0.0
        self._steps: dict[int, tuple[float, float]] = {}  # shards and blocks, by threads
        # Ray's own processes and the checkpoints take their CPU time from the actors.
        beside = ray.background + learner.checkpoint / config.checkpoint.seconds
        self._actor_speed = 1 - self._is_shared * beside / cores

    def run(self) -> Outcome:
        for _ in range(self._config.rounds.in_play):
            self._start_round()
        while self._outcome.seconds < 60 * (self._config.minutes or 0):
            self._next_event()
        return self._outcome

    def _next_event(self) -> None:
        speeds = self._speeds()
        ends = self._work_left / speeds
        actor = int(ends.argmin())
        is_timer = bool(self._events) and self._events[0][0] <= self._now + ends[actor]
        passed = self._events[0][0] - self._now if is_timer else ends[actor]
        self._now += passed
        self._outcome.idle_seconds += passed * len(self._idle)
        self._work_left -= passed * speeds
        if is_timer:
            heapq.heappop(self._events)[2]()
        else:
            self._end_batch(actor)

    def _speeds(self) -> np.ndarray:
        """Each learner thread that finds no idle core makes two actors share one."""
        speeds, busy = np.full(self._actors, self._actor_speed), np.isfinite(self._work_left)
        crowding = self._is_shared * (busy.sum() + self._running_threads - self._actors)
        if crowding > 0:
            crowded = np.flatnonzero(busy)[: 2 * crowding]
            speeds[crowded] *= max(1 - crowding / max(len(crowded), 1), 1e-6)
        return speeds

    def _at(self, time: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._events, (time, next(self._numbers), action))

    def _with_lock(self, seconds: float) -> float:
        """Python runs one thread of the driver at a time. Returns when this piece is done."""
        self._driver_free_at = max(self._driver_free_at, self._now) + seconds
        return self._driver_free_at

    def _start_round(self) -> None:
        config, progress = self._config, self._config.progress(0, self._now)
        schedules = config.rounds.games, config.replay.batches, config.search.depth
        new = Round(*(value_at(schedule, progress) for schedule in schedules))
        seconds = played(self._model, new.depth)[1]
        new.unfinished = batch_count(new.games, seconds.mean(), self._actors)
        for batch in np.array_split(self._rng.choice(seconds, new.games), new.unfinished):
            self._jobs.append((new, len(batch), batch.sum()))
            new.cpu_seconds += batch.sum()
        self._rounds.append(new)
        self._queue_rating(progress)
        self._hand_out()

    def _queue_rating(self, progress: float) -> None:
        """Of the first snapshot, and then of each one but the last, which is after the budget."""
        yardstick = self._config.yardstick
        if progress * yardstick.checks >= self._checks and progress < 1:
            self._checks += 1
            earned = 0.5 * yardstick.share * self._outcome.useful_seconds / self._checks
            jobs = math.ceil(min(earned, MOST_CHECK_SECONDS) / RATING_JOB_SECONDS)
            self._outcome.rating_seconds += jobs * RATING_JOB_SECONDS
            self._jobs += [(None, 0, RATING_JOB_SECONDS)] * jobs

    def _hand_out(self) -> None:
        while self._idle and self._jobs:
            actor, (own_round, games, seconds) = self._idle.pop(), self._jobs.popleft()
            driver, others, trip = (
                fixed + games * each
                for fixed, each in (self._ray.driver, self._ray.others, self._ray.trip)
            )
            self._doing[actor] = own_round, games
            work = seconds + others + self._is_shared * driver

            def begin(actor: int = actor, work: float = work) -> None:
                self._work_left[actor] = work

            self._at(self._with_lock(driver) + max(trip - driver - others, 0), begin)

    def _end_batch(self, actor: int) -> None:
        self._work_left[actor] = math.inf
        if own_round := self._doing.pop(actor)[0]:
            own_round.unfinished -= 1
        self._idle.append(actor)
        self._hand_out()
        self._learn_if_ready()

    def _learn_if_ready(self) -> None:
        if self._is_learning or self._rounds[0].unfinished:
            return
        self._is_learning, taken, costs = True, self._rounds.popleft(), self._learner
        threads, started = self._threads, self._now
        serial = costs.serial_round + taken.games * costs.serial_game + self._ray.broadcast
        if self._now - self._logged_at >= min(max(1, self._now / 50), 30):
            serial, self._logged_at = serial + costs.records, self._now
        useful = self._learning_seconds(taken, threads=1)

        def share_out() -> None:
            self._running_threads = threads
            self._at(self._now + self._learning_seconds(taken, threads), finish)

        def finish() -> None:
            outcome, self._is_learning, self._running_threads = self._outcome, False, 0
            outcome.seconds, outcome.games = self._now, outcome.games + taken.games
            outcome.useful_seconds += taken.cpu_seconds + useful
            outcome.learner_seconds += self._now - started
            outcome.threads.add(threads)
            spent = Costs(taken.cpu_seconds, useful)
            self._threads = learner_threads(self._config, spent, self._machine)
            self._start_round()
            self._learn_if_ready()

        self._running_threads = 1
        self._at(self._with_lock(serial + (threads - 1) * costs.hand_off), share_out)

    def _learning_seconds(self, taken: Round, threads: int) -> float:
        """Waiting for the slowest shard or block is in it, and is not counted as useful."""
        costs = self._learner
        if threads not in self._steps:
            shards = np.mean([seconds_on_threads(each, threads) for each in costs.shards])
            self._steps[threads] = shards, seconds_on_threads(costs.blocks, threads)
        shards, blocks = self._steps[threads]
        length = played(self._model, taken.depth)[0].episodes["length"].mean() / costs.game_length
        steps = math.ceil(taken.games / self._config.optimiser.games) * (1 + taken.replays)
        seconds = steps * (shards * length + blocks)
        seconds += taken.games * costs.measuring * length / threads
        return seconds * (costs.sharing if threads > 1 else 1)
