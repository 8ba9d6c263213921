"""What actors send to the learner: whole episodes, as two flat arrays.

A step is one search. Its dtype is the game's own, and holds the leaf beside these fields:

- `reward`: what the move earned. Rewards and values are both the first player's.
- `player`: who moved, 0 or 1.
- `terminal`: the leaf ends the game, so its value is known and has no gradient.
- `foreseen`: the reply was the one that the search expected.
- `score`: the search's, for the first player, in hundredths of a unit such as a pawn.
- `bound`: what that score says of the position's worth, as below.

For TreeStrap a step is one node of a search, and an episode has all those of a game.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

EXACTLY, AT_LEAST, AT_MOST, NOTHING = range(4)

EPISODE = np.dtype(
    [
        ("length", np.int32),  # in steps
        ("plies", np.int16),
        ("result", np.int8),  # for the first player: 1, 0 or -1
        ("terminated", np.bool_),  # false if it was truncated
        ("nodes", np.int64),
    ],
    align=True,
)


class Trajectories(NamedTuple):
    steps: np.ndarray
    episodes: np.ndarray

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        # As bytes: NumPy copies records field by field, ten times more slowly.
        return cls._make(
            np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)
            for arrays in zip(*parts, strict=True)
        )

    def only(self, is_wanted: np.ndarray) -> Self:
        """With a truth value for each game."""
        wanted_steps = np.repeat(is_wanted, self.episodes["length"])
        return type(self)(self.steps.compress(wanted_steps), self.episodes.compress(is_wanted))

    def split(self, games: int) -> list[Self]:
        """Consecutive parts of that many games each."""
        cuts = np.arange(games, len(self.episodes), games)
        steps = np.split(self.steps, np.cumsum(self.episodes["length"])[cuts - 1])
        return [
            type(self)(*part) for part in zip(steps, np.split(self.episodes, cuts), strict=True)
        ]
