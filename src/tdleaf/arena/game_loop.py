"""The game loop. Training games, rating games and matches all go through it."""

import functools
from typing import TypeAlias

import numpy as np

from tdleaf.games.engine import Engine
from tdleaf.games.hooks import NO_MOVE, ONGOING, GameState, points, push
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record, monotonic_ns, splitmix64
from tdleaf.jit.records import Record, new, record
from tdleaf.search.hooks import begin, deepen, record_leaf
from tdleaf.search.scores import MAX_DEPTH, MAX_PLIES
from tdleaf.search.state import Search

GameRecord: TypeAlias = Record


def new_record(engine: Engine) -> GameRecord:
    return new(_game_record(engine))


@functools.cache
def _game_record(engine: Engine) -> np.dtype:
    move = engine.state["moves"].base
    return record(
        game=engine.state,
        plies=np.int64,  # since the opening
        nodes=(np.int64, 2),  # by colour
        nanoseconds=(np.int64, 2),  # that each colour has spent in `play_on`
        records_roots=np.bool_,  # `steps` holds the positions played, not the leaves
        # For each ply.
        steps=(engine.step, MAX_PLIES),
        moves=(move, MAX_PLIES),
        expected_replies=(move, MAX_PLIES),
        depths=(np.uint8, MAX_PLIES),  # 0 if no search of ours chose the move
    )


@compiled
def play_on(record: GameRecord, white: Search, black: Search, max_plies: int) -> None:
    now = monotonic_ns()
    while record.game.ending == ONGOING and record.plies < max_plies:
        side, started = record.game.position.side, now
        search = black if side else white
        if not try_random_move(record, search):
            begin(search, record.game)
            deepen(search, MAX_DEPTH)
            play_best_move(record, search)
        now = monotonic_ns()
        record.nanoseconds[side] += now - started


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
    before = points(record.game)
    push(record.game, move)
    record.steps[ply].reward = points(record.game) - before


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
