import dataclasses

import chess
import numpy as np
import pytest

from tdleaf.actors.actor import SearchingActor
from tdleaf.actors.specs import RolloutSpec
from tdleaf.config.schema import PlaySettings
from tdleaf.errors import TdleafError
from tdleaf.models.lookup import read_model
from tdleaf.models.tables.architecture import material_model
from tdleaf.search.limits import Limit
from tdleaf.search.searcher import Searcher
from tdleaf.training.sparring import next_node_limit, own_score
from tests.helpers import CHESS, NET, board_of, fake_engine, noisy_model

BATCH = RolloutSpec(seed=5, first_game=0, games=8, limit=Limit(depth=3))


def play(model=None, actor=None, **changes):
    actor = actor or SearchingActor(CHESS)
    try:
        return actor.rollout(dataclasses.replace(BATCH, **changes), model or read_model())
    finally:
        actor.close()


def each_game(played):
    return [game.steps.tobytes() for game in played.games.split(1)]


def test_a_game_depends_on_its_number_and_not_on_its_batch_or_actor():
    used = SearchingActor(CHESS)
    play(noisy_model(NET), used, limit=Limit(depth=5), games=1)
    assert each_game(play(actor=used, first_game=5, games=3)) == each_game(play())[5:]


def test_no_two_games_are_the_same():
    games = each_game(play()) + each_game(play(first_game=8)) + each_game(play(seed=6))
    assert len(set(games)) == 24


def test_every_leaf_evaluates_to_its_roots_score():
    steps, searcher = play().games.steps, Searcher(read_model())
    assert len(steps) > 400
    for step in steps[~steps["terminal"]]:
        board = board_of(step)
        assert searcher.evaluate(board) * (1 if board.turn else -1) == step["score"]


def test_plain_td_gets_the_positions_that_were_played():
    boards = [board_of(step) for step in play(records_roots=True, games=1).games.steps[8:40]]
    for board, following in zip(boards, boards[1:], strict=False):  # noqa: RUF007
        board.castling_rights, reachable = chess.BB_CORNERS, []
        for move in board.legal_moves:
            board.push(move)
            reachable.append(board.board_fen())
            board.pop()
        assert following.board_fen() in reachable


def test_results_are_whites():
    for game in play(games=20).games.split(1):
        if result := game.episodes["result"][0]:
            last = board_of(game.steps[-1])
            assert last.is_checkmate()
            assert result == (-1 if last.turn else 1)


def test_games_are_cut_off_at_the_ply_limit():
    episodes = play(play=PlaySettings(max_plies=6)).games.episodes
    assert episodes["length"].tolist() == [6] * 8
    assert not episodes["terminated"].any()


def test_six_decided_games_in_seven_stop_when_two_searches_agree():
    whole = play(games=21).games.split(1)
    cut = play(games=21, play=PlaySettings(decided_score=300)).games.split(1)
    for number, (game, part) in enumerate(zip(whole, cut, strict=True)):
        scores = game.steps["score"].astype(int)
        leads = np.sign(scores) * (abs(scores) >= 300)
        agreed = np.flatnonzero(leads[1:] * leads[:-1] == 1) + 2
        length = agreed[0] if number % 7 and len(agreed) else len(scores)
        assert part.steps["planes"].tolist() == game.steps["planes"][:length].tolist()
        if length < len(scores):
            assert not part.episodes["terminated"][0]
            assert not part.steps["reward"].any()
    assert sum(len(part.steps) for part in cut) < 0.7 * sum(len(game.steps) for game in whole)


def test_treestrap_stops_the_same_decided_games():
    rules = PlaySettings(decided_score=300)
    plies = [play(play=rules, tree_nodes=nodes).games.episodes["plies"] for nodes in (0, 8)]
    assert plies[0].tolist() == plies[1].tolist() != play().games.episodes["plies"].tolist()


def test_sparring_sends_only_the_learners_own_leaves():
    games = play(opponents=(fake_engine("calm"),), games=4).games
    assert [set(game.steps["player"]) for game in games.split(1)] == [{0}, {0}, {1}, {1}]
    assert games.episodes["result"].tolist() == [1, 1, -1, -1]
    assert 0 < np.mean(games.steps["foreseen"]) < 1
    assert own_score(games) == 1
    assert next_node_limit(100, games) > 100


def test_a_partners_crash_is_reported_and_is_no_win():
    played = play(material_model(), opponents=(fake_engine("crash"),), games=2)
    assert not played.games.episodes["terminated"].any()
    assert "out of cheese" in played.faults[0]
    with pytest.raises(TdleafError, match="cannot finish a game"):
        play(opponents=(fake_engine("crash"),))
