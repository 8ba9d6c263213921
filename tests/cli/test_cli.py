import json
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import chess.pgn
import pytest

from tests.helpers import tdleaf


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --set td.lamda=1", "Did you mean td.lambda?"),
        ("train --set td.n=8", "td.n has no effect"),
        ("train --games 5 --minutes 1", "one budget"),
        ("train --actors 0", "actors = 0"),
        ("train --address nowhere", "HOST:PORT"),
        ("train knightcap --set sparring.opponents=['uci:nobody']", "no such program"),
        ("train no-such-preset", "The presets are"),
        ("resume .", "not a run folder"),
        ("export material tables.txt", ".json"),
        ("perft 1 --fen 8/8/8/8/8/8/8/8", "empty board"),
        ("ui", "no such store"),
    ],
)
def test_bad_input_exits_with_2_before_anything_slow_is_imported(arguments, message):
    command = [sys.executable, "-X", "importtime", "-m", "tdleaf", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {
        line.split()[-1] for line in done.stderr.splitlines() if line.startswith("import time")
    }
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr.splitlines()[-1]
    assert not imported & {"numba", "ray", "mlflow"}
    assert not list(Path().iterdir())


def test_a_dead_address_is_a_failure_that_leaves_the_folder_free():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert address in tdleaf("train", "--address", address, "--out", "run", status=1).stderr
    assert not Path("run/config.toml").exists()


def test_importing_starts_nothing():
    assert (
        python("import sys, tdleaf; print({'ray', 'mlflow', 'numba'} & set(sys.modules))").stdout
        == "set()\n"
    )


def test_a_users_own_modules_hide_nothing_of_ours():
    for name in ("actors", "cluster", "engine", "learner"):
        Path(f"{name}.py").write_text("raise SystemExit('the wrong module')")
    done = python("import tdleaf; print(tdleaf.lambda_returns([1], [0], lam=0.5))")
    assert done.stdout == "[1.]\n"


def test_version():
    assert tdleaf("--version").stdout == f"tdleaf {version('tdleaf')}\n"


def test_perft():
    assert tdleaf("perft", 4).stdout.splitlines()[-1] == "197281"
    assert tdleaf("perft", 0).stdout == "1\n"


@pytest.mark.slow
def test_inspect():
    rows = [line.split() for line in tdleaf("inspect", "material").stdout.splitlines()]
    assert ["rook", "5.00", "500"] in rows
    assert Path("piece_squares.png").read_bytes().startswith(b"\x89PNG")
    assert "Trained by tdleaf" in tdleaf("inspect").stdout


@pytest.mark.slow
def test_bench():
    figures = json.loads(tdleaf("bench", "material", "--no-training", "--json").stdout)
    assert figures["search_nodes"] > 10_000
    if figures["stockfish_ratio"]:
        assert (
            figures["stockfish_ratio"]
            == figures["nodes_per_second"] / figures["stockfish_nodes_per_second"]
        )


def test_play_with_a_slip_an_undo_and_a_mate():
    fen = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
    said = tdleaf(
        "play", "material", "--fen", fen, "--depth", 2, input="Qh5\ne1d1\nundo\nra8\n"
    ).stdout
    assert "Qh5 is not a legal move" in said
    assert "1  R  .  .  .  K  .  .  . " in said
    with Path("games.pgn").open() as file:
        game = chess.pgn.read_game(file)
    assert (str(game.mainline_moves()), game.headers["Result"]) == ("1. Ra8#", "1-0")
