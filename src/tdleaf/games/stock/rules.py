"""The functions and numbers that make a game. docs/your_game.md describes them for users."""

from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from tdleaf.jit.records import Record, record

State: TypeAlias = Record

REQUIRED = ("reset", "legal_moves", "play", "is_over", "features")
OPTIONAL = ("player", "chances", "happen")
MOST_NET_FEATURES = 16_384
_USUAL_MOST_ACTIVE, _USUAL_MOST_MOVES = 128, 496


class Sizes(NamedTuple):
    state: np.dtype
    players: int
    moves: int  # moves are numbers below this
    most_moves: int  # that are legal at once, and outcomes of one chance event
    features: int
    most_active: int  # features in one position
    points: float  # the most that a game can be won by, or a lone player's best total
    has_chance: bool

    @classmethod
    def of(cls, rules: Any) -> Self:
        fields, has_chance = np.dtype(rules.STATE), hasattr(rules, "chances")
        own: dict[str, Any] = {name: fields[name] for name in fields.names or ()}
        while record(**own).itemsize % 8:  # it is hashed in whole words
            own["padding_"] = np.uint8, own.get("padding_", (0, 0))[1] + 1
        usual_most = _USUAL_MOST_MOVES if has_chance else min(rules.MOVES, _USUAL_MOST_MOVES)
        return cls(
            record(**own),
            getattr(rules, "PLAYERS", 2),
            rules.MOVES,
            getattr(rules, "MOST_MOVES", usual_most),
            rules.FEATURES,
            getattr(rules, "MOST_ACTIVE", min(rules.FEATURES, _USUAL_MOST_ACTIVE)),
            getattr(rules, "POINTS", 1),
            has_chance,
        )

    @property
    def uses_alpha_beta(self) -> bool:
        """Two players, no chance, and just a win, a draw or a loss."""
        return self.players == 2 and not self.has_chance and self.points == 1
