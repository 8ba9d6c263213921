"""RootStrap and TreeStrap, on a tree that is small enough to work by hand.

root: 0, White to move          The numbers are evaluations, in centipawns for White.
├── h5: 300                     Either reply costs White 100, so this node is worth 200.
└── Kb1: 100                    Its first reply gives 0, and refutes it: it is worth at most 0.
"""

from math import tanh

import chess
import numpy as np
import pytest

from tdleaf.actors.actor import SearchingActor
from tdleaf.actors.specs import RolloutSpec
from tdleaf.config.schema import PlaySettings
from tdleaf.games.trajectory import AT_LEAST, AT_MOST, EXACTLY, NOTHING
from tdleaf.learner.learner import Hyperparameters
from tdleaf.learner.targets import targets
from tdleaf.models.lookup import read_model
from tdleaf.models.tables.architecture import by_piece, spline_model
from tdleaf.search.limits import Limit
from tdleaf.search.searcher import Searcher
from tests.helpers import CHESS, LINEAR, board_of, noisy_model
from tests.learner.test_learner import GENERIC_STEP, RULE, learner_for
from tests.search.test_search import minimax

ROOT = "k7/p7/P7/4p3/7P/p7/P7/K7 w - - 0 1"
PAWN, KING, RATE = 0, 5, 0.1


def small_model():
    tables = np.zeros((6, 64, 2))
    tables[PAWN, chess.H5], tables[PAWN, chess.E5], tables[KING, chess.B1] = 300, 100, 100
    return spline_model(tables)


def one_search(model, fen, depth=2, **how):
    play = PlaySettings.model_construct(opening_plies=0, max_plies=1)
    starts = CHESS.engine.positions_of([chess.Board(fen)])
    batch = RolloutSpec(0, 0, 1, Limit(depth=depth), play, False, False, starts=starts, **how)
    return SearchingActor(CHESS).rollout(batch, model).games


def change_from(rule, games):
    """Of the endgame's table, and of the bonus for the side to move."""
    learner = learner_for(small_model(), td__rule=rule, optimiser__kind="sgd")
    before = by_piece(learner.weights.tensors["inputs"])[:, 0, :, 0].copy()
    learner.update(games, Hyperparameters(lam=0.7, rate=RATE, replays=0))
    after = learner.weights.tensors
    return by_piece(after["inputs"])[:, 0, :, 0] - before, after["offsets"][0]


def pull(value, target):
    """α (G - J) dJ/dw, for a weight that counts once, from centipawns."""
    return RATE * (tanh(target / 400) - tanh(value / 400)) * (1 - tanh(value / 400) ** 2)


def features(fen, *moves):
    """White's pieces less Black's, as [kind, square] from each one's own side."""
    board, counts = chess.Board(fen), np.zeros((6, 64))
    for move in moves:
        board.push_san(move)
    for square, piece in board.piece_map().items():
        counts[piece.piece_type - 1, square if piece.color else square ^ 56] += 2 * piece.color - 1
    return counts


def test_rootstrap_moves_the_root_towards_its_score():
    table, tempo = change_from("rootstrap", one_search(small_model(), ROOT, records_roots=True))
    assert tempo == pytest.approx(0.0462117, abs=1e-6)  # 0.1 × tanh(200 / 400)
    assert table == pytest.approx(pull(0, 200) * features(ROOT), abs=1e-6)


def test_treestrap_moves_every_interior_node_towards_its_bound():
    games = one_search(small_model(), ROOT, tree_nodes=64)
    found = sorted(games.steps[["score", "bound", "side"]].tolist())
    assert found == [(0, AT_MOST, 1), (200, EXACTLY, 0), (200, EXACTLY, 1)]
    table, tempo = change_from("treestrap", games)
    root, h5, kb1 = pull(0, 200), pull(300, 200), pull(100, 0)
    assert (table[PAWN, chess.H5], table[KING, chess.B1]) == pytest.approx(
        (-0.010323, -0.023023), abs=1e-6
    )
    expected = root * features(ROOT) + h5 * features(ROOT, "h5") + kb1 * features(ROOT, "Kb1")
    assert table == pytest.approx(expected, abs=1e-6)
    assert tempo == pytest.approx(root - h5 - kb1, abs=1e-6)


def test_a_value_within_its_bound_is_left_alone():
    steps = np.zeros(6, GENERIC_STEP)
    steps["bound"] = AT_LEAST, AT_LEAST, AT_MOST, AT_MOST, EXACTLY, NOTHING
    values = np.array([0.3, -0.3, 0.3, -0.3, 0.3, 0.3])
    found = targets(RULE._replace(score_gain=1.0), steps, values, True)
    assert found.tolist() == [0.3, 0, 0, -0.3, 0, 0.3]


@pytest.mark.parametrize("side", "wb")
def test_every_bound_holds_by_plain_minimax(side):
    """No position is met at two depths, so the pieces that have moved give a node's ply."""
    model, root = noisy_model(LINEAR), chess.Board(f"6k1/2p2p2/8/8/8/5P2/1P6/K7 {side} - - 0 1")
    steps, searcher = one_search(model, root.fen(), 3, tree_nodes=256).steps, Searcher(model)
    assert {*steps["bound"]} == {EXACTLY, AT_LEAST, AT_MOST}
    assert len({board_of(step).fen() for step in steps}) == len(steps) > 15
    for step in steps:
        board = board_of(step)
        depth = 3 - chess.popcount(board.occupied & ~root.occupied)
        true = minimax(board, depth, searcher.evaluate, captures=False) * (1 if board.turn else -1)
        difference = np.sign(true - step["score"])
        assert difference in {EXACTLY: [0], AT_LEAST: [0, 1], AT_MOST: [0, -1]}[step["bound"]]


def test_a_large_tree_is_sampled_with_its_root():
    whole, sample = (
        [
            board_of(step).fen()
            for step in one_search(read_model(), chess.STARTING_FEN, 3, tree_nodes=most).steps
        ]
        for most in (256, 10)
    )
    assert len(set(sample)) == 10 < len(whole) < 256
    assert chess.STARTING_FEN.replace("KQkq", "-") in sample
    assert set(sample) < set(whole)


def test_a_position_that_wins_a_piece_is_not_quiet():
    hanging = "k7/8/8/3q4/4P3/8/8/K7 w - - 0 1"
    root = one_search(read_model(), hanging, records_roots=True, only_quiet=True).steps
    assert root["bound"].tolist() == [NOTHING]
    nodes = one_search(read_model(), hanging, tree_nodes=64, only_quiet=True).steps
    assert {*nodes["side"]} == {1}
