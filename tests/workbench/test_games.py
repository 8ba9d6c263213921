"""Games as data, against python-chess."""

import io
import re
import runpy
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import pandas as pd
import pytest

import tdleaf
from tests.helpers import EXAMPLES, STARTS

# Four queens can go to one square, so a move may need its file, its rank or both.
CROWDED = "6rk/6pp/8/Q2Q4/8/8/6PP/Q2Q3K w - - 0 1"


@pytest.fixture
def games():
    Path("book.epd").write_text("\n".join([*STARTS, CROWDED, CROWDED.replace(" w", " b")]))
    settings = {"play.book": "book.epd", "play.opening_plies": 5, "play.max_plies": 40}
    return tdleaf.selfplay("shipped", games=70, depth=2, settings=settings)


def test_the_table_follows_each_game(games):
    model, plies = tdleaf.load_model(), games.to_pandas()
    for number, game in plies.groupby("game"):
        board = chess.Board(game.position.iloc[0])
        assert game.ply.tolist() == [*range(len(game))]
        for row in game.itertuples():
            assert (row.position, row.player) == (board.fen(), int(not board.turn))
            assert pd.isna(row.leaf) == pd.isna(row.value) == (row.depth == 0) == (row.ply < 5)
            board.push_uci(row.move)
        result = {"1-0": 1, "0-1": -1}.get(board.result(), 0)
        assert result == game.result.iloc[0] == games.results[number]
    for row in plies[plies.score.abs().between(1, 20_000)].sample(100, random_state=0).itertuples():
        leaf = chess.Board(row.leaf)
        assert model.evaluate(leaf) * (1 if leaf.turn else -1) == row.score
        assert row.value == pytest.approx(np.tanh(np.arctanh(0.245) * row.score / 100))
    games.to_parquet("games.parquet")
    assert pd.read_parquet("games.parquet").equals(plies)
    with pytest.raises(tdleaf.InputError, match="force=True"):
        games.to_parquet("games.parquet")


def test_the_pgn_is_what_python_chess_would_write(games):
    text, plies = games.to_pgn(), games.to_pandas()
    file = io.StringIO(text)
    read = list(iter(lambda: chess.pgn.read_game(file), None))
    assert " ".join(map(str, read)).split() == text.split()
    assert max(len(line) for line in text.splitlines() if not line.startswith("[")) <= 80
    nodes = [node for game in read for node in game.mainline()]
    assert [node.uci() for node in nodes] == plies.move.tolist()
    for node, row in zip(nodes, plies.itertuples(), strict=True):
        score = node.eval() and node.eval().white()
        if score and not score.is_mate():
            assert (score.score(), node.eval_depth()) == (row.score, row.depth)
    sans = " ".join(node.san() for node in nodes)
    marks = "O-O", "=", "#", r"\+", "Q[a-h][1-8]x?[a-h]", "Q[1-8]", "Q[a-h]x?[a-h]"
    assert [mark for mark in marks if not re.search(mark, sans)] == []


def test_with_no_random_plies_games_start_at_the_books_positions():
    Path("book.pgn").write_text("1. e4 e5 *\n\n1. d4 *\n")
    settings = {"play.book": "book.pgn", "play.opening_plies": 0}
    firsts = tdleaf.selfplay(games=4, depth=1, settings=settings).to_pandas().query("ply == 0")
    assert (firsts.depth == 1).all()
    assert sorted(fen.split("/")[4] for fen in firsts.position) == ["3P4", "3P4", "4P3", "4P3"]


def test_a_position_that_every_line_ends_is_still_played():
    Path("book.epd").write_text("7k/8/8/8/8/8/8/KR6 w - - 99 80")
    assert tdleaf.selfplay(games=1, settings={"play.book": "book.epd"}).lengths.tolist() == [1]


def test_games_do_not_depend_on_the_threads():
    one, five = (tdleaf.selfplay(games=7, depth=1, threads=count).to_pgn() for count in (1, 5))
    assert one == five != tdleaf.selfplay(games=7, depth=1, seed=1).to_pgn()


@pytest.mark.parametrize("rule", ["td-leaf", "rootstrap", "treestrap"])
def test_a_learner_that_is_stepped_by_hand_learns(rule):
    settings = {"td.rule": rule, "model.kind": "linear", "replay.positions": 200_000}
    learner = tdleaf.Learner(games=600, settings=settings)
    start = learner.model
    while learner.games < 600:
        learner.update(learner.play(20))
    learner.model.save("model.safetensors")
    assert tdleaf.match("model.safetensors", start, games=60, nodes=200).elo_low > 100
    assert tdleaf.load_model("model.safetensors").model.origin["games"] == 600


def test_games_for_another_rule_are_refused():
    learner = tdleaf.Learner(settings={"td.rule": "td", "replay.positions": 10_000})
    with pytest.raises(tdleaf.InputError, match=r"played for td\.rule = 'td-leaf'"):
        learner.update(tdleaf.selfplay(games=1, depth=1))


def test_the_analysis_example_finds_the_shipped_model_calibrated(capsys):
    example = runpy.run_path(str(EXAMPLES / "analysis.py"))
    games = tdleaf.selfplay(games=400, depth=2)
    bands = example["calibration"](games.to_pandas())
    assert bands.result.is_monotonic_increasing
    assert (bands.result - bands.value).abs().max() < 0.3
    Path("run/games").mkdir(parents=True)
    games.to_parquet("run/games/0.parquet")
    example["main"]("run")
    assert capsys.readouterr().out.startswith("400 games")


def test_the_examples_are_short():
    lengths = {path.name: path.read_text().count("\n") for path in EXAMPLES.glob("*.py")}
    del lengths["random_walk.py"], lengths["connect_four.py"]
    assert max(lengths.values()) < 60
