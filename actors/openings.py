"""How training games open: from the usual start or a book's position, and then at random."""

import functools
from collections.abc import Iterable

import chess
import numpy as np

from tdleaf.actors.specs import RolloutSpec
from tdleaf.arena.game_loop import GameRecord, go_on_at_random
from tdleaf.arena.pgn import fen_of
from tdleaf.games.chess.rules.notation import load_board, to_chess_move
from tdleaf.games.chess.rules.position import POSITION
from tdleaf.games.chess.rules.state import GAME_STATE, restart
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import splitmix64
from tdleaf.jit.records import Record, new, record

OPENING = record(start=POSITION, seed=np.int64, number=np.int64, random_plies=np.int64)
_TRIES = 16  # at one length; from some positions every line that is long enough ends the game


def openings_of(batch: RolloutSpec) -> np.ndarray:
    """Each depends on the run's seed and the game's number alone."""
    openings, numbers = np.zeros(batch.games, OPENING), batch.first_game + np.arange(batch.games)
    openings["seed"], openings["number"] = batch.seed, numbers
    if batch.starts is None:  # the odd ply lets both colours make the first move that is searched
        openings["start"] = _usual_start()
        openings["random_plies"] = batch.play.opening_plies + numbers % 2
    else:
        openings["start"], openings["random_plies"] = batch.starts, batch.play.opening_plies
    return openings


@compiled
def open_game(record: GameRecord, opening: Record) -> None:
    """The record then holds the random moves."""
    seed, tries = opening.seed + 0, 0
    restart(record.game, opening.start)
    while not go_on_at_random(record, seed, opening.number, opening.random_plies - tries // _TRIES):
        seed, tries = splitmix64(seed), tries + 1
        restart(record.game, opening.start)


def opening_board(record: GameRecord, opening: Record) -> chess.Board:
    open_game(record, opening)
    board = chess.Board(fen_of(opening["start"]))
    for move in record.moves[: record.plies]:
        board.push(to_chess_move(move))
    return board


def positions_of(boards: Iterable[chess.Board]) -> np.ndarray:
    game, packed = new(GAME_STATE), []
    for board in boards:
        load_board(game, board.copy(stack=False))
        packed.append(game.position.tobytes())
    return np.frombuffer(b"".join(packed), POSITION)


@functools.cache
def _usual_start() -> np.ndarray:
    return positions_of([chess.Board()])
