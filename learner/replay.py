"""The replay buffer: the latest games, kept so that the learner can evaluate their leaves again."""

from collections.abc import Callable

import numpy as np

from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record
from tdleaf.models.interface import Tensors


class Replay:
    """A ring of steps. A game is dropped when its first step is overwritten."""

    def __init__(self, step_dtype: np.dtype, capacity: int, recency: float = 1) -> None:
        self._recency = recency
        # Written now, so that the memory that a run needs shows at its start.
        self._ring = np.full(capacity * step_dtype.itemsize, 0, np.uint8).view(step_dtype)
        self.episodes = np.empty(0, EPISODE)
        self._bounds = np.zeros(1, np.int64)  # where each game starts, counted over the whole run

    def add(self, games: Trajectories) -> None:
        written = self._bounds[-1]
        _copy_steps(games.steps, 0, self._ring, written, len(games.steps))
        bounds = np.concatenate([self._bounds, written + np.cumsum(games.episodes["length"])])
        oldest = np.searchsorted(bounds, bounds[-1] - len(self._ring))
        self._bounds = bounds[oldest:]
        episodes = np.concatenate([self.episodes.view(np.uint8), games.episodes.view(np.uint8)])
        self.episodes = episodes.view(EPISODE)[oldest:]

    def sample(self, count: int, rng: np.random.Generator) -> Trajectories:
        """Any game may be drawn, but the newer ones, which are played better, more often."""
        ages = len(self.episodes) * rng.random(count) ** self._recency
        chosen = len(self.episodes) - 1 - ages.astype(np.int64)
        starts, ends = self._bounds[chosen], self._bounds[chosen + 1]
        steps = np.empty((ends - starts).sum(), self._ring.dtype)
        _gather(self._ring, starts, ends, steps)
        return Trajectories(steps, self.episodes[chosen])

    def state(self) -> Tensors:
        return {
            "replay.steps": self._ring[: self._bounds[-1]].view(np.uint8),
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
        self.episodes, self._bounds = episodes, bounds


@compiled
def _gather(ring: np.ndarray, starts: np.ndarray, ends: np.ndarray, steps: np.ndarray) -> None:
    filled = 0
    for game in range(len(starts)):
        _copy_steps(ring, starts[game], steps, filled, ends[game] - starts[game])
        filled += ends[game] - starts[game]


@compiled
def _copy_steps(source: np.ndarray, read: int, target: np.ndarray, write: int, count: int) -> None:
    """Both arrays wrap around."""
    for index in range(count):
        copy_record(source[(read + index) % len(source)], target[(write + index) % len(target)])
