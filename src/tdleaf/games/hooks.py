"""What the game loop and alpha-beta ask of a game's rules.

A game must answer the hooks that raise an error here. If it leaves out any other, the search goes
without that knowledge.

A position is a record with the fields `side` (0 or 1, to move) and `key` (its hash). A game state
has `position`, its legal `moves[:move_count]`, `ply`, `ending` and the ring `keys`.
"""

from typing import TypeAlias

import numpy as np

from tdleaf.jit.binding import hook
from tdleaf.jit.records import Record

Position: TypeAlias = Record
GameState: TypeAlias = Record
Step: TypeAlias = Record

FIRST_PLAYER = 0
NO_MOVE = 0
ONGOING = 0  # as a game state's `ending`
LOST, DRAWN, WON, UNDECIDED = -1, 0, 1, 2  # for the side to move
KEY_RING = 256  # no repetition reaches further back

# A game in progress.


@hook
def restart(game: GameState, position: Position) -> None:
    raise NotImplementedError


@hook
def push(game: GameState, move: int) -> None:
    """Play one of `game.moves`, and let chance act until a player is to move."""
    raise NotImplementedError


@hook
def points(game: GameState) -> float:
    """The sum of the first player's rewards so far."""
    raise NotImplementedError


# Moves in the tree.


@hook
def make_move(before: Position, move: int, position: Position) -> None:
    """Write into `position` what a legal move leads to. The other side is then to move."""
    raise NotImplementedError


@hook
def is_legal(position: Position, move: int, scratch: np.ndarray) -> bool:
    """The move may be any other position's."""
    raise NotImplementedError


@hook
def quiet_moves(position: Position, moves: np.ndarray, count: int) -> int:
    """Append the legal moves that are not noisy to `moves[:count]`, and return the new count."""
    raise NotImplementedError


@hook
def verdict(
    position: Position, keys: np.ndarray, ply: int, recent_plies: int, scratch: Record
) -> int:
    """How the game has ended, if it has for any cause but the lack of a move.

    `keys[ply % KEY_RING]` is this position's `trace`. One repetition within `recent_plies` may
    count as enough. `scratch` has a `position` and `moves` to work in.
    """
    raise NotImplementedError


@hook
def pack(position: Position, step: Step) -> None:
    """Write a leaf into the step that goes to the learner."""
    raise NotImplementedError


@hook
def legal_moves(position: Position, moves: np.ndarray) -> int:
    """All at once, for perft."""
    return quiet_moves(position, moves, noisy_moves(position, moves, 0))


@hook
def trace(position: Position) -> int:
    """What `verdict` needs to know of each earlier position."""
    return position.key


@hook
def loses_without_moves(position: Position) -> bool:
    return True


@hook
def is_near_draw(position: Position) -> bool:
    """By a count of moves that its key leaves out."""
    return False


@hook
def likely_key_after(position: Position, move: int) -> int:
    """Only to prefetch the table's entry."""
    return position.key


# Checks, null moves and exchanges.


@hook
def in_check(position: Position) -> bool:
    return False


@hook
def may_pass(position: Position) -> bool:
    """Whether some move is almost surely better than none, as null move pruning assumes."""
    return False


@hook
def pass_turn(before: Position, position: Position) -> None:
    pass


@hook
def noisy_moves(position: Position, moves: np.ndarray, count: int) -> int:
    """Those that the quiescence search plays out, such as captures."""
    return count


@hook
def is_quiet(position: Position, move: int) -> bool:
    return True


@hook
def material_gain(position: Position, move: int) -> int:
    """Of a noisy move, in centipawns."""
    return 0


@hook
def see_at_least(position: Position, move: int, threshold: int) -> bool:
    """Static exchange evaluation: whether the captures that follow a move gain so much."""
    return True


@hook
def is_recapture(move: int, previous: int) -> bool:
    return False


@hook
def is_promotion(move: int) -> bool:
    return False


@hook
def is_underpromotion(move: int) -> bool:
    return False


# Which moves and positions are alike, for the history tables.


@hook
def piece_and_target(position: Position, move: int) -> int:
    """Below `Shapes.piece_targets`."""
    raise NotImplementedError


@hook
def arrival_index(position: Position, move: int) -> int:
    """The same, from the position that the move has led to."""
    raise NotImplementedError


@hook
def quiet_index(position: Position, threats: int, move: int) -> int:
    """Below `Shapes.quiet_moves`."""
    return piece_and_target(position, move)


@hook
def threats(position: Position) -> int:
    """Whatever `quiet_index` should know of the opponent's attacks."""
    return 0


@hook
def captured_kind(position: Position, move: int) -> int:
    """Below 8."""
    return 0


@hook
def structures(position: Position) -> tuple[int, int, int]:
    """Three hashes of parts of the position, such as its pawns, for correction history."""
    return 0, 0, 0
