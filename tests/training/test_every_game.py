"""One learner, one cluster and one set of commands, for each game but chess."""

import json
from pathlib import Path

import pytest

import tdleaf
from tdleaf.arena.ladder.games import fingerprint
from tdleaf.arena.ladder.rungs import SCALE_FILE
from tdleaf.config.build import build_config
from tdleaf.config.sources import merge, sources_from
from tdleaf.games.interface import load_game
from tdleaf.training.inline import run_inline
from tdleaf.training.run import Run, resumed_run
from tdleaf.workbench.callbacks import Callback
from tests.helpers import EXAMPLES, summary_of
from tests.helpers import tdleaf as command

CONNECT_FOUR = str(EXAMPLES / "connect_four.py")
GAMES = {"2048": 600, "backgammon": 6000, "xiangqi": 2000, CONNECT_FOUR: 3000}
# A position, and the move that any sensible player makes there.
PUZZLES = {
    "2048": ("2 4 2 4 4 2 4 2 2 4 2 4 8 16 32 0", {"right", "down"}),
    "backgammon": ("4HPwATDgc/ABMA 31", {"8/5 6/5"}),
    "xiangqi": ("3k5/9/9/r7R/9/9/9/9/9/5K3 w - - 0 1", {"i7a7"}),
    CONNECT_FOUR: ("1 7 1 7 1", {"1"}),
}

pytestmark = [pytest.mark.slow, pytest.mark.own_cache]


def settings_for(game):
    return {"games": GAMES[game], "seed": 3, "yardstick.checks": 1}


@pytest.fixture(scope="module", params=GAMES, ids=lambda game: Path(game).stem)
def trained(request, tmp_path_factory):
    """On two actors."""
    game, home = request.param, tmp_path_factory.mktemp("games")
    settings = [f"--set={key}={value}" for key, value in settings_for(game).items()]
    command("train", game, *settings, "--actors", 2, "--out", "run", cwd=home)
    return home / "run"


@pytest.fixture
def game(trained, request):
    tdleaf.allow(CONNECT_FOUR)
    return request.node.callspec.params["trained"]


def test_one_process_and_a_resume_give_the_same_weights(trained, game):
    def stop_halfway(played):
        if played.metrics["games"] >= GAMES[game] / 2:
            played.stop()

    sources = sources_from(game, ("test", settings_for(game) | {"yardstick.checks": 0}))
    Path("run").mkdir()
    run = Run(Path("run"), build_config(sources), list(merge(sources)))
    assert run_inline(run, on_round=Callback(stop_halfway))["status"] == "stopped"
    resumed = run_inline(resumed_run(Path("run"), []))
    assert resumed["weights_sha256"] == summary_of(trained)["weights_sha256"]


def test_it_has_learned(trained, game):
    position, sensible = PUZZLES[game]
    assert str(tdleaf.load_model(trained).search(position, depth=2).move) in sensible
    if game == "2048":
        assert summary_of(trained)["score_low"] > 5000  # random moves score 1,100
    else:
        assert tdleaf.match(trained, min(trained.glob("snapshots/*")), depth=1).elo_low > 100


def test_the_commands_take_its_model(trained, game):
    allow = ["--allow", CONNECT_FOUR] * (game == CONNECT_FOUR)
    rated = json.loads(command("rate", trained, "--margin", 100, "--json", *allow).stdout)
    measure = "score" if game == "2048" else "elo"
    assert rated[f"{measure}_low"] < summary_of(trained)[f"{measure}_high"]
    assert rated[f"{measure}_high"] > summary_of(trained)[f"{measure}_low"]
    played = command("play", trained, "--depth", 1, *allow, input="hint\neval\nquit\n").stdout
    assert "Try " in played
    assert "For you: " in played


def test_an_update_is_explained_and_games_become_a_table(trained, game):
    explained = tdleaf.explain(trained)
    before, after = (
        sum((move.target - getattr(move, value)) ** 2 for move in explained.moves)
        for value in ("value", "value_after")
    )
    assert after < before
    table, model = tdleaf.selfplay(trained, games=1).to_pandas(), tdleaf.load_model(trained)
    if game != CONNECT_FOUR:  # which reads no positions
        row = table.iloc[len(table) // 2]
        assert model.search(row["position"], depth=1).depth == 1
    assert table["ply"].tolist() == list(range(len(table)))


def test_games_cannot_be_mixed(trained, game):
    with pytest.raises(tdleaf.InputError, match="chess"):
        tdleaf.match(trained, "shipped")
    with pytest.raises(tdleaf.InputError, match=r"model\.init has"):
        tdleaf.plan(games=10, settings={"game": "chess", "model.init": trained})


@pytest.mark.parametrize("name", ["backgammon", "xiangqi"])
def test_the_scale_has_not_moved(name):
    game = load_game(name)
    stored = json.loads((game.ladder().folder / SCALE_FILE).read_text())["fingerprint"]
    assert fingerprint(game) == stored, "see benchmarks/calibrate.py"


def test_a_users_game_runs_only_if_it_is_named():
    Path("theirs.py").write_text("open('ran', 'w').close()")
    Path("config.toml").write_text('game = "theirs.py"')
    assert "--allow" in command("train", "config.toml", status=2).stderr
    assert not Path("ran").exists()
