"""The game loop. Training games, yardstick games and matches all go through it."""

from typing import TypeAlias

import numpy as np

from engine.game import GAME, ONGOING, Game, push
from engine.intrinsics import copy_record, scramble
from engine.jit import Record, compiled, record
from engine.moves import NO_MOVE
from engine.search.deepening import begin, deepen, describe
from engine.search.scores import MAX_DEPTH
from engine.search.state import Search
from engine.trajectory import STEP

MAX_PLIES = 12_800  # the fifty-move rule ends every game before this

Scoresheet: TypeAlias = Record
SCORESHEET = record(
    game=GAME,
    plies=np.int64,  # since the opening
    nodes=(np.int64, 2),  # by colour
    notes_roots=np.bool_,  # `steps` holds the positions played, not the leaves
    # For each ply.
    steps=(STEP, MAX_PLIES),
    moves=(np.uint16, MAX_PLIES),
    expected_replies=(np.uint16, MAX_PLIES),
    depths=(np.uint8, MAX_PLIES),  # 0 if no search of ours chose the move
)


@compiled
def play_on(sheet: Scoresheet, white: Search, black: Search, max_plies: int) -> None:
    while sheet.game.ending == ONGOING and sheet.plies < max_plies:
        search = black if sheet.game.position.side else white
        begin(search, sheet.game)
        deepen(search, MAX_DEPTH)
        play_best_move(sheet, search)


@compiled
def play_best_move(sheet: Scoresheet, search: Search) -> None:
    ply, line = sheet.plies, search.line
    sheet.nodes[sheet.game.position.side] += search.node_count
    play_move(sheet, line.moves[0])
    describe(search, sheet.steps[ply], not sheet.notes_roots)
    sheet.expected_replies[ply] = line.moves[1] if line.length > 1 else NO_MOVE
    sheet.depths[ply] = search.depth


@compiled
def play_move(sheet: Scoresheet, move: int) -> None:
    ply = sheet.plies
    if ply > 0:
        sheet.steps[ply - 1].foreseen = move == sheet.expected_replies[ply - 1]
    sheet.steps[ply].foreseen = True  # unless a reply says otherwise
    sheet.moves[ply], sheet.expected_replies[ply], sheet.depths[ply] = move, NO_MOVE, 0
    sheet.plies += 1
    push(sheet.game, move)


@compiled
def clear_moves(sheet: Scoresheet) -> None:
    """Take the game as it stands as the opening."""
    sheet.plies = sheet.nodes[0] = sheet.nodes[1] = 0


@compiled
def play_at_random(sheet: Scoresheet, start: Game, seed: int, number: int, plies: int) -> bool:
    """Moves from `start` that depend on the two numbers alone. False if they end the game."""
    copy_record(start, sheet.game)
    clear_moves(sheet)
    random = scramble(scramble(seed) ^ number)
    while sheet.plies < plies and sheet.game.ending == ONGOING:
        random = scramble(random)
        play_move(sheet, sheet.game.moves[random % sheet.game.move_count])
    return sheet.game.ending == ONGOING
