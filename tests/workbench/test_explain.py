"""`tdleaf explain`, against the learner and against the equations."""

import json
from pathlib import Path

import chess
import numpy as np
import pytest

import tdleaf
from tdleaf.cli.commands.workbench import explain
from tdleaf.models.parameters import dequantise
from tests.helpers import LINEAR, NET, documented, noisy_model

GAME = "1. e4 e5 2. Nf3 d6 3. d4 Bg4 4. dxe5 Bxf3 5. Qxf3 dxe5 6. Bc4 Nf6 7. Qb3 Qe7"
facts = documented("facts")


def value(model, weights, fen):
    """J for White, by docs/formats.md, in float64. A net has attack inputs and one king bucket."""
    board = chess.Board(fen)
    views, sums = (board, board.mirror()) if board.turn else (board.mirror(), board), []
    for view in views:
        flip = 7 * (model.architecture.is_nnue and view.king(chess.WHITE) % 8 >= 4)
        rows = [
            (2 * piece.piece_type - 1 - piece.color) * 64 + (square ^ flip)
            for square, piece in view.piece_map().items()
        ]
        sums.append(weights["inputs"][rows].sum(axis=0) + weights.get("bias", 0))
    if model.architecture.is_nnue:
        bucket = (len(board.piece_map()) - 1) // 4
        output = (np.clip(sums, 0, 1) ** 2 * weights["outputs"][bucket]).sum()
        attacks = sum(
            weights["attack_inputs"][subject, side, first, second]
            for side, view in enumerate(views)
            for subject, first, second in facts(view)
        )
        output += np.clip(attacks, 0, 1) ** 2 @ weights["attack_outputs"][bucket]
    else:
        pieces = board.piece_map().values()
        phase, bucket = min(sum((0, 0, 1, 1, 2, 4, 0)[each.piece_type] for each in pieces), 24), 0
        output = (sums[0] - sums[1]) @ [1 - phase / 24, phase / 24]
    output += weights["offsets"][bucket]
    return np.tanh(4 * np.arctanh(0.245) * output) * (1 if board.turn else -1)


@pytest.mark.parametrize("name", ["linear", "shipped"])
def test_the_change_is_the_td_leaf_sum_with_finite_differences(name):
    """Δw = α Σ_t ∇J(t) Σ_{j ≥ t} λ^(j-t) δ(j), and the players' resignation is the last reward."""
    Path("game.pgn").write_text(f"{GAME} 1-0")
    player = tdleaf.Player(noisy_model(LINEAR)) if name == "linear" else tdleaf.load_model()
    explained = tdleaf.explain(player, pgn="game.pgn", settings={"optimiser.rate": 0.001})
    model, leaves = player.model, [move.leaf for move in explained.moves]
    weights = {key: tensor.astype(float) for key, tensor in dequantise(model).tensors.items()}

    def values():
        return np.array([value(model, weights, leaf) for leaf in leaves])

    errors = np.diff(values(), append=1)
    sums = [errors[t:] @ 0.7 ** np.arange(len(errors) - t) for t in range(len(errors))]
    assert [move.value for move in explained.moves] == pytest.approx(values(), abs=1e-5)
    assert [move.td_error for move in explained.moves] == pytest.approx(errors, abs=1e-5)
    assert [move.target for move in explained.moves] == pytest.approx(values() + sums, abs=1e-5)
    assert len(explained.weights) == 10
    for weight in explained.weights:
        tensor, index = weights[weight.tensor], tuple(weight.index)
        tensor[index] += 1e-7
        above = values()
        tensor[index] -= 1e-7
        assert weight.change == pytest.approx(0.001 * (above - values()) / 1e-7 @ sums, rel=2e-3)


def test_the_change_is_the_learners():
    tdleaf.Player(noisy_model(NET)).save("net.safetensors")
    explained = tdleaf.explain("net.safetensors", weights=10**6)
    textbook = {"model.init": "net.safetensors", "optimiser.kind": "sgd", "search.depth": 3}
    learner = tdleaf.Learner(settings=textbook | {"replay.positions": 10_000})
    before = learner.weights
    learner.update(learner.play(1), lam=0.7, rate=1e-4)
    changes = {name: learner.weights[name] - before[name] for name in before}
    assert sum(map(np.count_nonzero, changes.values())) == len(explained.weights) > 1000
    for weight in explained.weights:
        assert weight.change == changes[weight.tensor][tuple(weight.index)]


def test_each_line_leads_to_its_leaf(capsys):
    Path("games.pgn").write_text(f"1. f3 e5 2. g4 Qh4# *\n\n{GAME} *")
    explain("material", Path("games.pgn"), as_json=True)
    shown = json.loads(capsys.readouterr().out)
    assert ([move["move"] for move in shown["moves"]], shown["result"]) == (
        ["f3", "e5", "g4", "Qh4#"],
        -1,
    )
    for move in shown["moves"]:
        board = chess.Board(move["position"])
        for san in move["line"]:
            board.push_san(san)
        assert (board.fen(), board.is_checkmate()) == (move["leaf"], move["terminal"])
    assert shown["lambda_returns"]["1"] == [-1] * 4
    assert not Path("explain.png").exists()

    explain("material", Path("games.pgn"), game=2)
    assert "7... Qe7" in (printed := capsys.readouterr().out)
    assert "It has no result" in printed
    assert Path("explain.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "how", "message"),
    [
        (GAME, {"game": 2}, "it has no game 2: it holds 1"),
        ("1. e4 e4", {}, "game 1: illegal san.* on line 1"),
        ('[Result "1-0"]\n\n1. e4 0-1', {}, "do not agree"),
        ('[Event "?"]\n\n*', {}, "it has 0 plies"),
        (GAME, {"settings": {"replay.batches": 2}}, "replay.batches has no effect"),
    ],
)
def test_bad_input_is_explained(text, how, message):
    Path("game.pgn").write_text(text)
    with pytest.raises(tdleaf.InputError, match=message):
        tdleaf.explain(pgn="game.pgn", **how)
