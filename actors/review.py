"""One game, with each position searched as in training, and the lines of those searches kept."""

from typing import NamedTuple

import chess
import numpy as np

from tdleaf.actors.actor import prepare
from tdleaf.actors.openings import opening_board, openings_of
from tdleaf.actors.selfplay import summarise
from tdleaf.actors.specs import RolloutSpec
from tdleaf.arena.game_loop import GAME_RECORD, clear_moves, play_searched_move
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.games.chess.formats.scored_game import ScoredGame
from tdleaf.games.chess.rules.notation import from_chess_move, load_board
from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.jit.records import new
from tdleaf.models.interface import Model


class Searched(NamedTuple):
    board: chess.Board
    move: chess.Move  # that was played
    line: list[chess.Move]


def review(
    model: Model, batch: RolloutSpec, given: ScoredGame | None
) -> tuple[Trajectories, list[Searched]]:
    """With no game given, the model plays the first of `batch`."""
    player, record = ModelPlayer(PlayerSpec("learner", batch.limit), model), new(GAME_RECORD)
    prepare(player, record, batch, model)
    player.new_game()
    board = given.board.root() if given else opening_board(record, openings_of(batch)[0])
    load_board(record.game, board)
    clear_moves(record)
    moves, searched = given.board.move_stack if given else [], list[Searched]()
    while len(searched) < (
        len(moves) if given else batch.play.max_plies * (not record.game.ending)
    ):
        line = player.searcher.search(record.game).line
        move = moves[len(searched)] if given else line[0]
        searched.append(Searched(board.copy(stack=False), move, line))
        play_searched_move(record, player.search, from_chess_move(record.game, move))
        board.push(move)
    game = Trajectories(np.array(record.steps[: record.plies]), np.zeros(1, EPISODE))
    summarise(record, game.steps, game.episodes[0])
    if given and given.result is not None:  # such as a resignation, which the board does not show
        game.steps["reward"][-1] = game.episodes["result"] = given.result
        game.episodes["terminated"] = True
    return game, searched
