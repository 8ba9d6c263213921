import json
import subprocess
import types
from pathlib import Path

import chess.engine
import chess.pgn
import pytest

import tdleaf
from tdleaf.arena import referee
from tdleaf.arena.players.spec import find_program, player_spec
from tdleaf.models.lookup import SHIPPED
from tdleaf.search.limits import Limit
from tdleaf.search.searcher import Searcher
from tests.helpers import allocating_sets_off_a_full_collection, fake_engine, needs
from tests.helpers import tdleaf as command


def games_in(path):
    with Path(path).open() as file:
        return list(iter(lambda: chess.pgn.read_game(file), None))


def test_a_player_draws_level_with_itself():
    result = tdleaf.match("material", "material", games=20, depth=2)
    assert (result.pairs, result.wins, result.elo) == ([0, 0, 10, 0, 0], result.losses, 0)


def test_no_full_garbage_collection_can_fall_on_a_clock():
    collected = []

    def allocate(_=None):
        collected.append(allocating_sets_off_a_full_collection())

    tdleaf.match("material", "random", games=2, depth=1, clock="60", on_pair=allocate)
    allocate()
    assert collected == [False, True]


def test_the_pgn_tells_the_same_story_as_python_chess():
    result = tdleaf.match(tdleaf.load_model(), "random", games=10, nodes=500, pgn="games.pgn")
    games = games_in("games.pgn")
    assert [game.headers["White"] for game in games] == ["model", "random"] * 5
    assert (
        result.wins
        == sum(game.headers["Result"] == ("1-0", "0-1")[n % 2] for n, game in enumerate(games))
        >= 9
    )
    for first, second in zip(games[::2], games[1::2], strict=True):
        assert list(first.mainline_moves())[:8] == list(second.mainline_moves())[:8]
        assert not first.errors
        assert first.end().board().result(claim_draw=True) == first.headers["Result"]
    assert games[0].end().eval().white() == chess.engine.Mate(1)
    assert games[1].end().eval().white() == chess.engine.Mate(-1)


def test_a_stopped_match_goes_on_to_the_same_games():
    def play(pgn, **more):
        return tdleaf.match(
            "material", "material", games=40, nodes=600, nodes_b=300, pgn=pgn, **more
        )

    def interrupt(result):
        if result.games == 14:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play("broken.pgn", on_pair=interrupt)
    counts = []
    continued = play("broken.pgn", on_pair=lambda now: counts.append(now.games))
    whole = play("whole.pgn", threads=1)
    assert counts[0] == 16
    assert (continued.pairs, continued.wins, continued.nodes) == (
        whole.pairs,
        whole.wins,
        whole.nodes,
    )
    assert Path("broken.pgn").read_text() == Path("whole.pgn").read_text()


def test_the_times_are_measured_and_cover_every_sitting():
    def stop(result):
        raise KeyboardInterrupt(result.seconds)

    def play(**more):
        return tdleaf.match("material", "material", games=2, nodes=5000, depth_b=1, **more)

    with pytest.raises(KeyboardInterrupt) as stopped:
        play(on_pair=stop)
    result = play()
    assert result.seconds == stopped.value.args[0]
    assert result.seconds > result.thinking_seconds[0] > result.thinking_seconds[1] > 0


def test_a_match_needs_no_home_to_write_in(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("file/state").absolute()))
    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
    assert tdleaf.match("material", "random", games=2, depth=1).games == 2


def test_json_has_null_for_infinity_and_the_test_stops_early():
    figures = json.loads(
        command(
            "match", "material", "random", "--sprt", -20, 100, "--nodes", 20000, "--json"
        ).stdout
    )
    assert figures["verdict"] == "H1"
    assert figures["games"] < 100
    assert (figures["score"], figures["elo"], figures["elo_high"]) == (1, None, None)
    assert figures["elo_low"] > 0


@pytest.mark.parametrize(
    ("behaviour", "limit", "report"),
    [
        ("crash", {}, "crashed.*out of cheese"),
        ("hang", {"patience": 3}, "did not answer.*pondering life"),
        ("illegal", {}, "illegal move.*bestmove a1a1"),
        ("null", {}, "illegal move.*bestmove 0000"),
        ("slow", {"clock": "0.3"}, "lost on time"),
    ],
)
def test_an_engine_that_finishes_no_game_fails_the_match(behaviour, limit, report):
    with pytest.raises(tdleaf.TdleafError, match=f"no game was finished.*{report}"):
        tdleaf.match("material", fake_engine(behaviour), games=2, depth=1, **limit)


def test_one_crash_is_a_forfeit_that_is_reported(caplog):
    result = tdleaf.match("material", fake_engine("crash-later"), games=2, depth=1, pgn="games.pgn")
    assert [len(reports) for reports in result.forfeits] == [0, 1]
    assert "out of cheese" in caplog.text
    first, second = games_in("games.pgn")
    assert (second.headers["Result"], second.headers["Termination"]) == ("0-1", "rules infraction")
    assert "[%eval -1.23,7]" in str(first)


def test_options_reach_the_engine():
    with pytest.raises(tdleaf.TdleafError, match="out of cheese"):
        tdleaf.match("material", fake_engine("calm"), games=2, depth=1, options_b={"Mood": "crash"})
    with pytest.raises(tdleaf.InputError, match="Colour"):
        tdleaf.match("material", fake_engine("calm"), games=2, depth=1, options_b={"Colour": "red"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"games": 0}, "games = 0"),
        ({"clock": "fast"}, "SECONDS.INCREMENT"),
        ({"depth": 1000}, "depth = 1000"),
        ({"sprt": (5, 0)}, "first bound"),
        ({"book": "none.epd"}, "none.epd: No such file"),
        ({"pgn": "no/where.pgn"}, "no/where.pgn: No such file"),
        ({"b": "uci:no-such-engine"}, "no such program"),
        ({"logistic": True}, "--logistic would do nothing"),
        ({"patience": 5}, "--patience would do nothing"),
        ({"depth_b": 2}, "--depth-b would do nothing"),
        ({"a": "random", "b": "material", "nodes": 5, "depth_b": 2}, "--nodes would do nothing"),
        ({"b": "no-such-model"}, "no-such-model: No such file"),
    ],
)
def test_bad_matches_are_refused(arguments, cause):
    with pytest.raises(tdleaf.InputError, match=cause):
        tdleaf.match(**{"a": "material", "b": "random"} | arguments)


@needs("glaurung")
@needs("pgn-extract")
def test_a_clock_match_with_a_real_engine_gives_pgn_that_pgn_extract_reads():
    Path('odd "name\\.safetensors').write_bytes(SHIPPED.read_bytes())
    result = tdleaf.match(
        'odd "name\\.safetensors', "uci:glaurung", games=2, clock="0.5+0.02", pgn="games.pgn"
    )
    assert result.forfeits[0] == []
    assert min(result.thinking_seconds) > 0
    read = subprocess.run(
        [find_program("pgn-extract"), "-s", "games.pgn"], capture_output=True, text=True
    )
    assert read.stderr == ""
    assert read.stdout.count("[Event ") == 2


def test_compiling_is_not_on_the_clock(monkeypatch):
    """Here the first search of all takes a minute."""
    now, begin = [0], Searcher.begin

    def slow_at_first(searcher, game):
        now[0] = 60
        begin(searcher, game)

    monkeypatch.setattr(Searcher, "begin", slow_at_first)
    monkeypatch.setattr(referee, "time", types.SimpleNamespace(monotonic=lambda: now[0]))
    player = referee.player_for(player_spec("material", Limit(clock=0.1)))
    outcome = referee.Referee(player.engine).play(player, player, chess.Board(), max_plies=2)
    assert (now, outcome.forfeiter, outcome.seconds) == ([60], None, [0, 0])
