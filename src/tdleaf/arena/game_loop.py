"""The game loop. Training games, yardstick games and matches all go through it."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.chess.rules.moves import NO_MOVE
from tdleaf.games.chess.rules.state import GAME_STATE, ONGOING, GameState, push
from tdleaf.games.chess.steps import STEP
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record, splitmix64
from tdleaf.jit.records import Record, record
from tdleaf.search.iterative_deepening import begin, deepen, describe
from tdleaf.search.scores import MAX_DEPTH
from tdleaf.search.state import Search

MAX_PLIES = 12_800  # the fifty-move rule ends every game before this

GameRecord: TypeAlias = Record
GAME_RECORD = record(
    game=GAME_STATE,
    plies=np.int64,  # since the opening
    nodes=(np.int64, 2),  # by colour
    records_roots=np.bool_,  # `steps` holds the positions played, not the leaves
    # For each ply.
    steps=(STEP, MAX_PLIES),
    moves=(np.uint16, MAX_PLIES),
    expected_replies=(np.uint16, MAX_PLIES),
    depths=(np.uint8, MAX_PLIES),  # 0 if no search of ours chose the move
)


@compiled
def play_on(game_record: GameRecord, white: Search, black: Search, max_plies: int) -> None:
    while game_record.game.ending == ONGOING and game_record.plies < max_plies:
        search = black if game_record.game.position.side else white
        begin(search, game_record.game)
        deepen(search, MAX_DEPTH)
        play_best_move(game_record, search)


@compiled
def play_best_move(game_record: GameRecord, search: Search) -> None:
    ply, line = game_record.plies, search.line
    game_record.nodes[game_record.game.position.side] += search.node_count
    play_move(game_record, line.moves[0])
    describe(search, game_record.steps[ply], not game_record.records_roots)
    game_record.expected_replies[ply] = line.moves[1] if line.length > 1 else NO_MOVE
    game_record.depths[ply] = search.depth


@compiled
def play_move(game_record: GameRecord, move: int) -> None:
    ply = game_record.plies
    if ply > 0:
        game_record.steps[ply - 1].foreseen = move == game_record.expected_replies[ply - 1]
    game_record.steps[ply].foreseen = True  # unless a reply says otherwise
    game_record.moves[ply], game_record.expected_replies[ply], game_record.depths[ply] = (
        move,
        NO_MOVE,
        0,
    )
    game_record.plies += 1
    push(game_record.game, move)


@compiled
def clear_moves(game_record: GameRecord) -> None:
    """Take the game as it stands as the opening."""
    game_record.plies = game_record.nodes[0] = game_record.nodes[1] = 0


@compiled
def play_at_random(
    game_record: GameRecord, start: GameState, seed: int, number: int, plies: int
) -> bool:
    """Moves from `start` that depend on the two numbers alone. False if they end the game."""
    copy_record(start, game_record.game)
    clear_moves(game_record)
    random = splitmix64(splitmix64(seed) ^ number)
    while game_record.plies < plies and game_record.game.ending == ONGOING:
        random = splitmix64(random)
        play_move(game_record, game_record.game.moves[random % game_record.game.move_count])
    return game_record.game.ending == ONGOING
