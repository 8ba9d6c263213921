"""An exported net, played by nothing but the arithmetic in docs/formats.md."""

import json
import re
import struct
from pathlib import Path

import numpy as np
import pytest

import tdleaf
from tdleaf.cli.commands.models import export
from tdleaf.models.insight import Insight
from tdleaf.models.lookup import read_model
from tdleaf.models.nnue.architecture import Nnue
from tests.helpers import ROOT, noisy_model, random_game


def documented():
    page, names = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names["evaluate"]


@pytest.mark.parametrize("king_buckets", [0, 2, 4, 8])
def test_the_documented_arithmetic_gives_the_engines_scores(king_buckets):
    shape = Nnue(kind="net", width=32, king_buckets=king_buckets or 1, output_buckets=5)
    player = tdleaf.Player(noisy_model(shape, spread=90)) if king_buckets else tdleaf.load_model()
    player.save("net.safetensors")
    export("net.safetensors", Path("net.json"))
    net, evaluate = json.loads(Path("net.json").read_text()), documented()
    for board in (random_game(seed, 15 * seed) for seed in range(14)):
        assert evaluate(net, board) == player.evaluate(board)

    export("net.safetensors", Path("net.BIN"))
    raw = Path("net.BIN").read_bytes()
    sizes = net["width"], net["king_buckets"], net["output_buckets"]
    assert struct.unpack("<4s4I44x", raw[:64]) == (b"TDLF", 1, *sizes)
    numbers = [np.ravel(net[name]) for name in ("inputs", "bias", "outputs", "offsets")]
    assert np.array_equal(np.frombuffer(raw[64:], "<i2"), np.concatenate(numbers))


def test_squares_that_a_piece_seldom_reaches_have_no_value():
    steps = tdleaf.selfplay(games=60, depth=2).trajectories.steps
    kings = Insight(read_model(), steps).piece_squares(positions=50)[:, 5].reshape(2, 8, 8)
    assert np.isnan(kings[0, 5:]).all()
    assert np.nanargmax(kings[0]) < 16
    assert np.isfinite(kings[1, 2:6, 2:6]).all()
