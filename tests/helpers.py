"""What several test modules need: positions, models, games and the command line."""

import gc
import json
import random
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import chess
import numpy as np
import pytest
from hypothesis import strategies as st

from tdleaf.arena.players.spec import find_program
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.models.nnue.architecture import Nnue
from tdleaf.models.tables.architecture import Tables, by_piece

CHESS = load_game("chess")
TESTS = Path(__file__).parent
ROOT = TESTS.parent
EXAMPLES = ROOT / "examples"
TDLEAF = [sys.executable, "-P", "-m", "tdleaf"]

NET = Nnue(kind="net", width=32, king_buckets=4, output_buckets=8)
ATTACK_NET = Nnue(kind="net", width=32, output_buckets=8, attack_width=64)
LINEAR = Tables(kind="linear", width=2)
SPLINE = Tables(kind="spline", width=5)
SHAPES = [NET, ATTACK_NET, LINEAR, SPLINE]

STARTS = [
    chess.STARTING_FEN,
    "r3k2r/1P4P1/8/2pP4/4p3/8/1p3Pp1/R3K2R w KQkq c6 0 1",  # castling, promotion, en passant
    "8/1p1p1p2/8/K1P1P2r/R2p3k/8/2P1P3/8 b - - 0 1",  # en passant that would expose a king
    "4k3/8/2n5/8/8/2B2b2/8/4K1N1 w - - 90 80",  # near every kind of draw
    "4k3/7q/8/8/8/8/R7/4K3 w - - 0 1",
]


def random_game(seed, plies, fen=chess.STARTING_FEN):
    board, rng = chess.Board(fen), random.Random(seed)
    while len(board.move_stack) < plies and (moves := list(board.legal_moves)):
        board.push(rng.choice(moves))
    return board


boards = st.builds(random_game, st.integers(0, 10**6), st.integers(0, 120), st.sampled_from(STARTS))
open_boards = boards.filter(lambda board: any(board.legal_moves))


def noisy_model(shape, seed=0, spread=40):
    """Every weight differs, so that taking a wrong one shows."""
    rng = np.random.default_rng(seed)
    tensors = {
        name: rng.integers(-spread, spread + 1, spec.dimensions, np.int16)
        for name, spec in shape.tensors.items()
    }
    if not shape.is_nnue:
        by_piece(tensors["inputs"])[:, 1] = 0
    return Model(shape, tensors)


def board_of(step):
    """A step's position, decoded without the engine's help."""
    board = chess.Board(None)
    board.turn = bool(step["side"] == 0)
    for square in chess.SQUARES:
        code = sum((int(plane) >> square & 1) << bit for bit, plane in enumerate(step["planes"]))
        if code < 12:
            board.set_piece_at(square, chess.Piece(code // 2 + 1, code % 2 == 0))
    return board


def tdleaf(*arguments, status=0, **options):
    command = [*TDLEAF, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def summary_of(folder):
    return json.loads((Path(folder) / "summary.json").read_text())


def allocating_sets_off_a_full_collection():
    """Python starts one once its long-lived objects have grown by a quarter."""
    before = gc.get_stats()[2]["collections"]
    _kept = [[] for _ in range(len(gc.get_objects()) // 2 + 200_000)]
    return gc.get_stats()[2]["collections"] > before


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def needs(program):
    return pytest.mark.skipif(not find_program(program), reason=f"{program} is not installed")


def fake_engine(behaviour):
    return f"uci:'{sys.executable}' '{TESTS / 'fake_engine.py'}' {behaviour}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def documented(function="evaluate"):
    """A function from the reference code in docs/formats.md."""
    page, names = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names[function]
