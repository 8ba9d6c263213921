"""An exported net, played by nothing but the arithmetic in docs/formats.md."""

import json
import re
import struct
from pathlib import Path

import chess
import numpy as np
import pytest
from hypothesis import example, given

import tdleaf
from tdleaf.cli.commands.models import export
from tdleaf.models.export import exported
from tdleaf.models.insight import Insight
from tdleaf.models.lookup import read_model
from tdleaf.models.nnue.architecture import Nnue
from tests.helpers import ATTACK_NET, boards, documented, noisy_model, random_game


@pytest.mark.parametrize(("king_buckets", "attack_width"), [(0, 0), (2, 0), (4, 32), (8, 96)])
def test_the_documented_arithmetic_gives_the_engines_scores(king_buckets, attack_width):
    shape = Nnue(
        kind="net",
        width=32,
        king_buckets=king_buckets or 1,
        output_buckets=5,
        attack_width=attack_width,
    )
    player = tdleaf.Player(noisy_model(shape, spread=90)) if king_buckets else tdleaf.load_model()
    player.save("net.safetensors")
    export("net.safetensors", Path("net.json"))
    net, evaluate = json.loads(Path("net.json").read_text()), documented()
    for board in (random_game(seed, 15 * seed) for seed in range(14)):
        assert evaluate(net, board) == player.evaluate(board)

    export("net.safetensors", Path("net.BIN"))
    raw = Path("net.BIN").read_bytes()
    sizes = net["width"], net["king_buckets"], net["output_buckets"], net.get("attack_width", 0)
    assert net["version"] == (2 if "attack_inputs" in net else 1)
    assert struct.unpack("<4s5I40x", raw[:64]) == (b"TDLF", net["version"], *sizes)
    names = "inputs", "bias", "outputs", "offsets", "attack_inputs", "attack_outputs"
    numbers = [np.ravel(net[name]) for name in names if name in net]
    assert np.array_equal(np.frombuffer(raw[64:], "<i2"), np.concatenate(numbers))


def test_every_fact_is_as_documented():
    net = noisy_model(ATTACK_NET, spread=60)
    player, evaluate = tdleaf.Player(net), documented()
    document = json.loads(exported(net, ".json"))

    @given(boards)
    @example(chess.Board("QQQQQQQQ/QQQQQQQ1/8/8/8/8/6pp/K5bk w - - 0 1"))
    @example(chess.Board("NNNNNNNN/RRRRRBB1/8/8/7k/8/pppppppp/7K w - - 0 1"))
    def check(board):
        assert evaluate(document, board) == player.evaluate(board)

    check()


@pytest.mark.parametrize(
    ("fen", "expected"),
    [
        ("7k/8/8/3r4/8/2N5/8/K7 w - -", {"threat to a rook", "knight's mobility"}),
        ("7k/p7/8/8/8/8/Q7/K7 w - -", {"threat to a pawn", "queen's mobility"}),
        ("7k/8/P7/8/8/8/8/K7 w - -", {"passed pawn", "kings' race to a passed pawn"}),
    ],
)
def test_facts_are_named_for_what_they_say(fen, expected):
    always = {"safe checks", "pawns and minor pieces", "major pieces and bishops"}
    names = [
        ATTACK_NET.weight_name("attack_inputs", (subject, 0, first, second, 0))
        for subject, first, second in documented("facts")(chess.Board(fen))
    ]
    assert {re.match(r"mover's (.*) \(", name)[1] for name in names} == expected | always


def test_squares_that_a_piece_seldom_reaches_have_no_value():
    steps = tdleaf.selfplay(games=60, depth=2).trajectories.steps
    kings = Insight(read_model(), steps).piece_squares(positions=50)[:, 5].reshape(2, 8, 8)
    assert np.isnan(kings[0, 5:]).all()
    assert np.nanargmax(kings[0]) < 16
    assert np.isfinite(kings[1, 2:6, 2:6]).all()
