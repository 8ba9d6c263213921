"""The game loop. Training games, rating games and matches all go through it."""

from typing import TypeAlias

import numpy as np

from tdleaf.games.chess.rules.moves import NO_MOVE
from tdleaf.games.chess.rules.state import GAME_STATE, ONGOING, GameState, push
from tdleaf.games.chess.steps import STEP
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record, monotonic_ns, splitmix64
from tdleaf.jit.records import Record, record
from tdleaf.search.iterative_deepening import begin, deepen, record_leaf
from tdleaf.search.scores import MAX_DEPTH
from tdleaf.search.state import Search

MAX_PLIES = 12_800  # the fifty-move rule ends every game before this

GameRecord: TypeAlias = Record
GAME_RECORD = record(
    game=GAME_STATE,
    plies=np.int64,  # since the opening
    nodes=(np.int64, 2),  # by colour
    nanoseconds=(np.int64, 2),  # that each colour has spent in `play_on`
    records_roots=np.bool_,  # `steps` holds the positions played, not the leaves
    # For each ply.
    steps=(STEP, MAX_PLIES),
    moves=(np.uint16, MAX_PLIES),
    expected_replies=(np.uint16, MAX_PLIES),
    depths=(np.uint8, MAX_PLIES),  # 0 if no search of ours chose the move
)


@compiled
def play_on(record: GameRecord, white: Search, black: Search, max_plies: int) -> None:
    while record.game.ending == ONGOING and record.plies < max_plies:
        side, started = record.game.position.side, monotonic_ns()
        search = black if side else white
        if not try_random_move(record, search):
            begin(search, record.game)
            deepen(search, MAX_DEPTH)
            play_best_move(record, search)
        record.nanoseconds[side] += monotonic_ns() - started


@compiled
def play_best_move(record: GameRecord, search: Search) -> None:
    play_searched_move(record, search, search.line.moves[0])


@compiled
def play_searched_move(record: GameRecord, search: Search, move: int) -> None:
    """With the leaf of the search, even if that chose another move."""
    ply, line = record.plies, search.line
    record.nodes[record.game.position.side] += search.node_count
    play_move(record, move)
    record_leaf(search, record.steps[ply], not record.records_roots)
    has_reply = line.length > 1 and move == line.moves[0]
    record.expected_replies[ply] = line.moves[1] if has_reply else NO_MOVE
    record.depths[ply] = search.depth


@compiled
def try_random_move(record: GameRecord, search: Search) -> bool:
    """The position's hash decides, so that a game can be played again move for move."""
    game = record.game
    random = splitmix64(game.position.key ^ game.ply)
    if random % 100 >= search.random_percent:
        return False
    play_move(record, game.moves[random // 100 % game.move_count])
    return True


@compiled
def play_move(record: GameRecord, move: int) -> None:
    ply = record.plies
    if ply > 0:
        record.steps[ply - 1].foreseen = move == record.expected_replies[ply - 1]
    record.steps[ply].foreseen = True  # unless a reply says otherwise
    record.moves[ply], record.expected_replies[ply], record.depths[ply] = (move, NO_MOVE, 0)
    record.plies += 1
    push(record.game, move)


@compiled
def clear_moves(record: GameRecord) -> None:
    """Take the game as it stands as the opening."""
    record.plies = record.nodes[0] = record.nodes[1] = 0
    record.nanoseconds[0] = record.nanoseconds[1] = 0


@compiled
def play_at_random(
    record: GameRecord, start: GameState, seed: int, number: int, plies: int
) -> bool:
    """Moves from `start` that depend on the two numbers alone. False if they end the game."""
    copy_record(start, record.game)
    return go_on_at_random(record, seed, number, plies)


@compiled
def go_on_at_random(record: GameRecord, seed: int, number: int, plies: int) -> bool:
    clear_moves(record)
    random = splitmix64(splitmix64(seed) ^ number)
    while record.plies < plies and record.game.ending == ONGOING:
        random = splitmix64(random)
        play_move(record, record.game.moves[random % record.game.move_count])
    return record.game.ending == ONGOING
