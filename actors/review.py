"""One game, with each position searched as in training, and the lines of those searches kept."""

from typing import NamedTuple

import numpy as np

from tdleaf.actors.actor import prepare
from tdleaf.actors.openings import opening_board, openings_of
from tdleaf.actors.selfplay import summarise
from tdleaf.actors.specs import RolloutSpec
from tdleaf.arena.game_loop import clear_moves, new_record, play_searched_move
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.games.chess.formats.scored_game import ScoredGame
from tdleaf.games.engine import Board, Move
from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.models.interface import Model


class Searched(NamedTuple):
    board: Board
    move: Move  # that was played
    line: list[Move]


def review(
    model: Model, batch: RolloutSpec, given: ScoredGame | None
) -> tuple[Trajectories, list[Searched]]:
    """With no game given, the model plays the first of `batch`."""
    player = ModelPlayer(PlayerSpec("learner", batch.limit, model), model)
    engine, bound, record = player.engine, player.engine.bound, new_record(player.engine)
    prepare(player, record, batch, model)
    player.new_game()
    opening = openings_of(engine, batch)[0]
    board = given.board.root() if given else opening_board(engine, record, opening)
    engine.load(record.game, board)
    bound(clear_moves)(record)
    moves, searched = given.board.move_stack if given else [], list[Searched]()
    while len(searched) < (
        len(moves) if given else batch.play.max_plies * (not record.game.ending)
    ):
        line = player.searcher.search(record.game).line
        move = moves[len(searched)] if given else line[0]
        searched.append(Searched(board.copy(stack=False), move, line))
        bound(play_searched_move)(record, player.search, engine.code_of(record.game, move))
        board.push(move)
    game = Trajectories(np.array(record.steps[: record.plies]), np.zeros(1, EPISODE))
    bound(summarise)(record, game.steps, game.episodes[0])
    if given and given.result is not None:  # such as a resignation, which the board does not show
        game.steps["reward"][-1] = game.episodes["result"] = given.result
        game.episodes["terminated"] = True
    return game, searched
