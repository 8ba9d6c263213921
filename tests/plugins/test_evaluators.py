"""Evaluators of the user's own."""

import pickle
import runpy
from pathlib import Path

import chess
import numpy as np
import pytest

import tdleaf
from tdleaf.plugins import allowed
from tests.helpers import EXAMPLES, random_game

COUNTING = """\
import numpy as np
def initial_weights(rng):
    return np.array([0.25, 0.0])
def evaluate(board, weights):
    return weights[0] * (board == 1).sum() + weights[1] * board[0]
def add_gradient(board, weights, scale, gradient):
    gradient[0] += scale * (board == 1).sum()
    gradient[1] += scale * board[0]
"""


def learner_with(file, kind="none", **more):
    settings = {"model.kind": kind, "model.evaluator": str(file), "replay.positions": 10_000}
    return tdleaf.Learner(games=2000, settings=settings | more)


def changed(old, new):
    assert old in COUNTING
    Path("mine.py").write_text(COUNTING.replace(old, new))
    return "mine.py"


def as_the_mover_sees(board):
    view, squares = board if board.turn else board.mirror(), np.zeros(64, int)
    for square, piece in view.piece_map().items():
        squares[square] = piece.piece_type * (1 if piece.color else -1)
    return squares


@pytest.mark.slow
def test_the_search_and_the_learner_both_use_another_net():
    learner = learner_with(EXAMPLES / "small_net.py")
    start = learner.model
    for _ in range(20):
        learner.update(learner.play(50))
    model, evaluate = learner.model, runpy.run_path(str(EXAMPLES / "small_net.py"))["evaluate"]
    tensors = model.model.tensors
    for board in (random_game(seed, 30 + seed) for seed in range(6)):
        output = evaluate(as_the_mover_sees(board), tensors["evaluator"] / 4096)
        assert model.evaluate(board) == pytest.approx(400 * output + tensors["offsets"][0], abs=0.6)
    assert tdleaf.match(model, start, games=60, nodes=200).elo_low > 100


def test_extra_features_add_to_a_trained_net_and_follow_their_gradient():
    learner = learner_with(EXAMPLES / "evaluator.py", "net", **{"model.init": "shipped"})
    assert learner.model.evaluate(chess.Board()) == tdleaf.load_model().evaluate(chess.Board())
    features = runpy.run_path(str(EXAMPLES / "evaluator.py"))["features"]
    explained = tdleaf.explain(learner.model, weights=10**6)
    expected = 0
    for move in (move for move in explained.moves if not move.terminal):
        leaf = chess.Board(move.leaf)
        slope = (move.target - move.value) * (1 - move.value**2) * 4 * np.arctanh(0.245)
        expected += 1e-4 * slope * (1 if leaf.turn else -1) * features(as_the_mover_sees(leaf))
    found = np.zeros_like(expected)
    for weight in explained.weights:
        found[weight.index[0] if weight.tensor == "evaluator" else []] = weight.change
    assert np.count_nonzero(expected) > 3
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-9)


@pytest.mark.parametrize("name", ["evaluator.py", "small_net.py"])
def test_the_examples_gradients_are_right(name):
    assert tdleaf.check_gradient(EXAMPLES / name) < 1e-5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scale * board[0]", "scale * board[1]", "for weight 1, but finite differences"),
        ("gradient[0] += scale *", "gradient[0] +=", "for weight 0, but finite differences"),
        ("+ weights[1]", "+ {}.mean", "line 5: Numba cannot compile evaluate"),
        ("def add_gradient", "def gradient", "defines no function add_gradient"),
        ("[0.25, 0.0]", "[9, 0]", "returned 9.0, but a weight lies within"),
        ("[0.25, 0.0]", "[[1, 0]]", r"returned the shape \(1, 2\)"),
    ],
)
def test_the_check_says_what_is_wrong(old, new, message):
    with pytest.raises(tdleaf.PluginError, match=rf"^mine\.py.*{message}"):
        tdleaf.check_gradient(changed(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weights[1] * board[0]", "weights[2]", ", line 5: IndexError"),
        (
            "weights[1] * board[0]",
            "np.log(board[0])",
            ": evaluate returned -?(nan|inf) for the board",
        ),
        ("scale * board[0]", "np.nan", ": add_gradient gave nan for weight 1"),
        ("gradient[1] +=", "gradient[2] +=", ", line 8: IndexError"),
    ],
)
def test_a_fault_in_the_search_or_the_learner_is_named(old, new, message):
    learner = learner_with(changed(old, new), **{"learner.shards": 4, "learner.threads": 3})
    with pytest.raises(tdleaf.PluginError, match=rf"^mine\.py{message}"):
        learner.update(learner.play(8))


def test_a_model_takes_its_evaluator_to_a_node_that_lacks_the_file():
    sent = pickle.dumps(learner_with(changed("", "")).model.model)
    Path("mine.py").unlink()
    allowed._plugins.clear()
    assert tdleaf.Player(pickle.loads(sent)).evaluate(chess.Board()) == 800


def test_a_saved_model_needs_its_evaluator_to_be_named_and_unchanged():
    learner_with(changed("", "")).model.save("m.safetensors")
    allowed._plugins.clear()
    with pytest.raises(tdleaf.InputError, match=r"m\.safetensors: .* --allow mine\.py"):
        tdleaf.load_model("m.safetensors")
    tdleaf.allow(changed("0.25", "0.5"))
    with pytest.raises(tdleaf.InputError, match="edited"):
        tdleaf.load_model("m.safetensors")
    Path("copy.py").write_bytes(b"\xef\xbb\xbf" + COUNTING.replace("\n", "\r\n").encode())
    tdleaf.allow("copy.py")
    assert tdleaf.load_model("m.safetensors").evaluate(chess.Board()) == 800
