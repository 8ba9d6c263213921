import chess
import pytest

from tdleaf.games.chess.rules.notation import game_from_board
from tdleaf.models.lookup import read_model
from tdleaf.search.scores import MATE
from tdleaf.search.searcher import Searcher
from tdleaf.search.team import SearchTeam
from tdleaf.search.time_management import Doubt


def doubt_after(*depths, earlier_score=0):
    """Each depth gives its best move, its score, and that move's share of its 100 nodes."""
    search = Searcher(read_model("material"), hash_mb=1).state
    search.corrected_score = earlier_score
    doubt = Doubt(search)
    for depth in depths:
        search.line.moves[0], search.corrected_score, search.best_move_nodes = depth
        search.node_count += 100
        factor = doubt.after_depth()
    return factor


def test_a_move_gets_more_time_when_the_search_is_unsure_of_it():
    steady = [(7, 0, 70)] * 4
    usual = doubt_after(*steady, (7, 0, 70))
    assert doubt_after(*steady, (8, 0, 70)) > usual, "the best move has changed"
    assert doubt_after(*steady, (7, -30, 70)) > usual, "the score has fallen"
    assert doubt_after(*steady, (7, 0, 70), earlier_score=30) > usual, "since the last move"
    assert doubt_after(*steady, (7, 0, 30)) > usual, "other moves were hard to refute"
    assert doubt_after(*steady, (7, 30, 70)) < usual


@pytest.mark.parametrize(
    ("own_score", "depth", "score", "stands_in"),
    [
        (0, 6, -500, True),
        (0, 5, 500, False),
        (0, 4, MATE - 9, True),
        (MATE - 9, 6, 500, False),
        (MATE - 9, 6, MATE - 11, False),
    ],
)
def test_a_helper_stands_in_if_deeper_or_with_a_quicker_mate(own_score, depth, score, stands_in):
    team = SearchTeam(read_model("material"), hash_mb=1, threads=2)
    team.prepare(depth=5, nodes=None, moves=[], selective=True)
    team.begin(game_from_board(chess.Board()))
    team.main.finish()
    team.end()
    helper = team._helpers[0].state
    team.main.state.score, helper.line_depth, helper.score = own_score, depth, score
    assert team.results()[0].score == (score if stands_in else own_score)
