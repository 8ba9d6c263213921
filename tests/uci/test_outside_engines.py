"""Outside engines: who they are, what they obey, and that they end."""

import os
import signal
import subprocess
from pathlib import Path

import chess
import psutil
import pytest

import tdleaf
from tdleaf.actors.actor import SearchingActor
from tdleaf.actors.specs import RolloutSpec
from tdleaf.arena.players.spec import player_spec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.config.schema import PlaySettings
from tdleaf.models.tables.architecture import material_model
from tdleaf.search.limits import Limit
from tests.helpers import CHESS, TDLEAF, fake_engine, needs, wait_for

# Much quicker to start than the fake engine. It plays the one move that these tests ask of it.
QUICK = """#!/bin/sh
while read -r line; do case $line in
    uci) echo "id name $NAME"; echo "option name Net type string default none"; echo uciok;;
    isready) echo readyok;;
    go*) echo "info depth 1"; echo "bestmove 0000";;
esac; done
"""


def script(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def append(name):
    return lambda _: Path(name).write_text(Path(name).read_text() + "\n# changed\n")


@pytest.mark.parametrize(
    ("change", "games"),
    [
        (lambda _: os.utime("book.epd", (0, 0)), 4),
        *((append(name), 2) for name in ["wrapper", "inner", "argument", "option", "book.epd"]),
        (lambda patch: patch.setenv("NAME", "another"), 2),
        (
            lambda patch: patch.setattr(
                "tdleaf.arena.matches.runner.code_digest", lambda: "another"
            ),
            2,
        ),
    ],
    ids=["nothing", "wrapper", "inner", "argument", "option", "book", "id", "our code"],
)
def test_a_match_goes_on_only_between_the_same_players(change, games, monkeypatch):
    script("inner", QUICK)
    script("wrapper", "#!/bin/sh\n./inner\n")
    for name in ("argument", "option", "book.epd"):
        Path(name).write_text(chess.STARTING_FEN)

    def games_at_first_pair():
        def stop(result):
            raise KeyboardInterrupt(result.games)

        settings = {"options_b": {"Net": "option"}, "book": "book.epd", "depth": 1, "threads": 1}
        with pytest.raises(KeyboardInterrupt) as stopped:
            tdleaf.match("material", "uci:./wrapper --net=argument", on_pair=stop, **settings)
        return stopped.value.args[0]

    assert games_at_first_pair() == 2
    change(monkeypatch)
    assert games_at_first_pair() == games


@pytest.mark.parametrize(
    ("obeyed", "limit", "advice"),
    [
        ("depth", {}, "ignores a limit of nodes.*with --depth or --clock"),
        ("movetime", {"depth": 4}, "ignores a limit of depth.*with --seconds or --clock"),
        ("nodes", {"seconds": 1}, "ignores a limit of seconds.*with --nodes or --clock"),
    ],
)
def test_an_engine_that_ignores_its_limit_is_refused(obeyed, limit, advice):
    with pytest.raises(tdleaf.InputError, match=advice):
        tdleaf.match("random", fake_engine(f"obeys-{obeyed}"), games=2, **limit)


def spar(opponent, nodes):
    actor, play = SearchingActor(CHESS), PlaySettings(max_plies=30)
    try:
        batch = RolloutSpec(
            0, 0, 4, Limit(depth=1), play, opponents=(opponent,), opponent_nodes=nodes
        )
        return actor.rollout(batch, material_model())
    finally:
        actor.close()


def test_sparring_uses_a_limit_that_the_opponent_obeys():
    engine = fake_engine("obeys-depth").removeprefix("uci:")
    script("wrapper", f"#!/bin/sh\ntee heard | {engine}\n")
    spar("uci:./wrapper", 100)
    assert Path("heard").read_text().count("go depth 4\n") > 20


@needs("glaurung")
def test_glaurung_spars_at_one_node():
    assert spar("uci:glaurung", 1).faults == ()


@pytest.mark.parametrize(
    ("fen", "result"),
    [("4k3/8/8/8/8/8/8/R3K3 w - - 0 1", 0), ("4k3/p7/8/8/8/8/8/R3K3 w - - 0 1", -1)],
)
def test_a_fallen_flag_loses_only_to_a_side_that_can_mate(fen, result):
    late, other = (
        player_for(player_spec(n, Limit(clock=0.1))) for n in (fake_engine("slow"), "random")
    )
    try:
        assert Referee(CHESS.engine).play(late, other, chess.Board(fen)).result == result
    finally:
        late.close()


@pytest.mark.parametrize("ending", ["patience", signal.SIGTERM, signal.SIGKILL])
def test_a_hung_engine_behind_a_wrapper_ends_with_the_match(ending):
    script("hung", QUICK.replace("go*)", "go*) echo $$ >> pids; exec sleep 60;;\n    no)"))
    script("wrapper", "#!/bin/sh\n./hung\n")
    if ending == "patience":
        with pytest.raises(tdleaf.TdleafError, match="did not answer"):
            tdleaf.match("random", "uci:./wrapper", games=2, clock="1", patience=0.3)
    else:
        with subprocess.Popen([*TDLEAF, "match", "random", "uci:./wrapper"]) as match:
            wait_for(lambda: Path("pids").exists() and Path("pids").read_text())
            match.send_signal(ending)

    def has_ended(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, Path("pids").read_text().split())), seconds=5)


def test_an_option_that_the_engine_refuses_stops_the_match():
    script("engine", QUICK.replace("go*)", "setoption*) echo info string error: no net;;\n go*)"))
    with pytest.raises(tdleaf.InputError, match="no net"):
        tdleaf.match("random", "uci:./engine", options_b={"Net": "x"})
