"""The replay buffer: the latest games, kept so that the learner can evaluate their leaves again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record
from tdleaf.jit.records import Record, record
from tdleaf.models.interface import Tensors

# Where a game's steps lie, counted over the whole run.
STORED_GAME = record(start=np.int64, length=np.int32, terminated=np.bool_)


class Store(NamedTuple):
    """The steps, as compiled code reads them."""

    ring: np.ndarray
    written: int  # how many steps have gone into the ring
    recent: np.ndarray  # those that came after


class Replay:
    """A ring of steps. A game is dropped when its first step is due to be overwritten.

    New steps wait outside the ring, so that a checkpoint can be written from it without a copy.
    """

    def __init__(self, step_dtype: np.dtype, capacity: int) -> None:
        # Written now, so that the memory that a run needs shows at its start.
        self._ring = np.full(capacity * step_dtype.itemsize, 0, np.uint8).view(step_dtype)
        self._recent, self._written = self._ring[:0], 0
        self.episodes = np.empty(0, EPISODE)
        self._bounds = np.zeros(1, np.int64)  # where each game starts, and where the last ends
        self.is_frozen = False  # while it is, the ring does not change

    @property
    def store(self) -> Store:
        return Store(self._ring, self._written, self._recent[: self._bounds[-1] - self._written])

    def add(self, games: Trajectories) -> np.ndarray:
        """Returns where they lie. They can be read until the next call, even if they do not fit."""
        if not self.is_frozen:
            self._fill_ring()
        self._append(games.steps)
        starts = self._bounds[-1] + np.cumsum(np.append(0, games.episodes["length"]))
        bounds = np.concatenate([self._bounds, starts[1:]])
        oldest = np.searchsorted(bounds, bounds[-1] - len(self._ring))
        self._bounds = bounds[oldest:]
        episodes = np.concatenate([self.episodes.view(np.uint8), games.episodes.view(np.uint8)])
        self.episodes = episodes.view(EPISODE)[oldest:]
        return _located(starts[:-1], games.episodes)

    def sample(self, count: int, recency: float, rng: np.random.Generator) -> np.ndarray:
        """Any game may be drawn, but the newer ones, which are played better, more often."""
        ages = len(self.episodes) * rng.random(count) ** recency
        chosen = len(self.episodes) - 1 - ages.astype(np.int64)
        return _located(self._bounds.take(chosen), self.episodes.take(chosen))

    def state(self) -> Tensors:
        """It holds until the next `add`, or for as long as `is_frozen` is set."""
        self._fill_ring()
        return {
            "replay.steps": self._ring[: self._written].view(np.uint8),
            "replay.episodes": self.episodes.view(np.uint8),
            "replay.bounds": self._bounds,
        }

    def restore(self, state: Tensors, are_sound: Callable[[np.ndarray], bool]) -> None:
        steps = state["replay.steps"].view(self._ring.dtype)
        episodes = state["replay.episodes"].view(EPISODE)
        bounds, lengths = state["replay.bounds"], episodes["length"]
        fits = np.array_equal(np.diff(bounds), lengths) and bounds[0] >= 0 <= lengths.min(initial=0)
        if not (fits and len(steps) == min(bounds[-1], len(self._ring)) and are_sound(steps)):
            raise ValueError("its stored games do not add up")
        self._ring.view(np.uint8)[: steps.nbytes] = state["replay.steps"]
        self.episodes, self._bounds, self._written = episodes, bounds, int(bounds[-1])

    def _append(self, steps: np.ndarray) -> None:
        waiting = self.store.recent
        if len(waiting) + len(steps) > len(self._recent):
            self._recent = np.empty(2 * (len(waiting) + len(steps)), steps.dtype)
            _copy_steps(waiting, 0, self._recent, 0, len(waiting))
        # As bytes: NumPy copies records field by field, ten times more slowly.
        self._recent[len(waiting) :][: len(steps)].view(np.uint8)[:] = steps.view(np.uint8)

    def _fill_ring(self) -> None:
        waiting = self.store.recent
        _copy_steps(waiting, 0, self._ring, self._written, len(waiting))
        self._written += len(waiting)


def _located(starts: np.ndarray, episodes: np.ndarray) -> np.ndarray:
    games = np.empty(len(starts), STORED_GAME)
    games["start"], games["length"] = starts, episodes["length"]
    games["terminated"] = episodes["terminated"]
    return games


@compiled
def steps_of(store: Store, game: Record) -> np.ndarray:
    steps = np.empty(game.length, store.ring.dtype)
    if game.start < store.written:
        _copy_steps(store.ring, game.start, steps, 0, game.length)
    else:
        _copy_steps(store.recent, game.start - store.written, steps, 0, game.length)
    return steps


@compiled
def _copy_steps(source: np.ndarray, read: int, target: np.ndarray, write: int, count: int) -> None:
    """Both arrays wrap around."""
    while count:
        read, write = read % len(source), write % len(target)
        unbroken = min(count, len(source) - read, len(target) - write)
        for index in range(unbroken):
            copy_record(source[read + index], target[write + index])
        read, write, count = read + unbroken, write + unbroken, count - unbroken
