"""How training games open: from the usual start or a book's position, and then at random."""

import numpy as np

from tdleaf.actors.specs import RolloutSpec
from tdleaf.arena.game_loop import GameRecord, go_on_at_random
from tdleaf.games.engine import Board, Engine
from tdleaf.games.hooks import restart
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import splitmix64
from tdleaf.jit.records import Record, record

_TRIES = 16  # at one length; from some positions every line that is long enough ends the game


def openings_of(engine: Engine, batch: RolloutSpec) -> np.ndarray:
    """Each depends on the run's seed and the game's number alone."""
    opening = record(
        start=engine.state["position"], seed=np.int64, number=np.int64, random_plies=np.int64
    )
    openings, numbers = np.zeros(batch.games, opening), batch.first_game + np.arange(batch.games)
    openings["seed"], openings["number"] = batch.seed, numbers
    openings["random_plies"] = batch.play.opening_plies
    if batch.starts is None:
        openings["start"] = engine.starts(batch.seed, numbers)
        # The odd ply lets both colours make the first move that is searched.
        openings["random_plies"] += numbers % 2 * (not engine.has_chance)
    else:
        openings["start"] = batch.starts
    return openings


@compiled
def open_game(record: GameRecord, opening: Record) -> None:
    """The record then holds the random moves."""
    seed, tries = opening.seed + 0, 0
    restart(record.game, opening.start)
    while not go_on_at_random(record, seed, opening.number, opening.random_plies - tries // _TRIES):
        seed, tries = splitmix64(seed), tries + 1
        restart(record.game, opening.start)


def opening_board(engine: Engine, record: GameRecord, opening: Record) -> Board:
    engine.bound(open_game)(record, opening)
    board = engine.board_at(opening["start"])
    for move in engine.line_of(record.moves[: record.plies].tolist()):
        board.push(move)
    return board
