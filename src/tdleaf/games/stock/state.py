"""A stock game in progress: its answers to the game loop's part of `games/hooks.py`."""

import numpy as np

from tdleaf.games.hooks import KEY_RING, ONGOING, GameState, Position
from tdleaf.games.stock.hooks import coded_moves, is_over, let_chance_act, mover, play_coded, reset
from tdleaf.games.stock.rules import Sizes, State
from tdleaf.jit.decorators import compiled, kernel
from tdleaf.jit.intrinsics import copy_record, mix, splitmix64, word_of, words_in
from tdleaf.jit.records import record

ENDINGS = ("", "the game is over")
_OVER = 1


def position_record(sizes: Sizes) -> np.dtype:
    return record(
        key=np.int64,
        luck=np.int64,  # decides all that chance will do
        points=np.float64,  # the first player's so far
        state=sizes.state,
        side=np.uint8,
    )


def state_record(sizes: Sizes) -> np.dtype:
    return record(
        position=position_record(sizes),
        ply=np.int64,
        ending=np.int64,
        move_count=np.int64,
        moves=(np.uint16 if sizes.uses_alpha_beta else np.int64, sizes.most_moves),
        outcomes=(np.int64, sizes.most_moves if sizes.has_chance else 1),
        probabilities=(np.float64, sizes.most_moves if sizes.has_chance else 1),
        keys=(np.int64, KEY_RING),  # unused: a game that cares for repetitions counts them itself
    )


def step_record(sizes: Sizes) -> np.dtype:
    return record(
        state=sizes.state,
        gain=np.float32,  # the rewards on the way to the leaf, which its value leaves out
        score=np.float32,
        reward=np.float32,
        side=np.uint8,  # to move at the leaf
        player=np.uint8,
        terminal=np.bool_,
        foreseen=np.bool_,
        bound=np.uint8,
    )


@compiled
def set_up(position: Position) -> None:
    reset(position.state)


@compiled
def restart(game: GameState, position: Position) -> None:
    copy_record(position, game.position)
    game.ply = 0
    _arrive(game)


@compiled
def push(game: GameState, move: int) -> None:
    game.position.points += play_coded(game.position.state, move)
    game.ply += 1
    _arrive(game)


@compiled
def points(game: GameState) -> float:
    return game.position.points


@kernel
def key_of(state: State) -> int:
    key = 0
    for index in range(words_in(state)):
        key = mix(key ^ word_of(state, index))
    return key ^ splitmix64(key)


@kernel
def _arrive(game: GameState) -> None:
    position, state = game.position, game.position.state
    position.luck = let_chance_act(state, position.luck, game.outcomes, game.probabilities)
    position.side, position.key = mover(state), key_of(state)
    game.ending = _OVER if is_over(state) else ONGOING
    game.move_count = 0 if game.ending else coded_moves(state, game.moves)
