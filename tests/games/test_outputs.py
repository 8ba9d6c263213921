"""What a command writes never destroys or spoils what the user has."""

import bz2
import gzip
import io
import lzma
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chess.pgn
import pytest

import tdleaf
from tdleaf.cli.commands.models import export, inspect
from tdleaf.models.lookup import SHIPPED
from tests.helpers import ROOT

OLD = b'[Event "old"]\n\n1. e4 e5 *'


def play(pgn, games=2, **more):
    return tdleaf.match("material", "random", games=games, depth=1, pgn=pgn, **more)


def events(data):
    stream = io.StringIO(data.decode())
    games = list(iter(lambda: chess.pgn.read_game(stream), None))
    assert not any(game.errors for game in games)
    return [game.headers["Event"] for game in games]


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\n", b"\n\n"])
def test_games_follow_a_file_however_it_ends(ending):
    Path("a.pgn").write_bytes(OLD + ending)
    play("a.pgn")
    assert events(Path("a.pgn").read_bytes()) == ["old", "tdleaf match", "tdleaf match"]


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_games_are_added_to_a_packed_file(suffix, packer):
    path = Path(f"a.pgn.{suffix}")
    path.write_bytes(packer.compress(OLD))
    play(path, games=4)
    assert events(packer.decompress(path.read_bytes())) == ["old"] + 4 * ["tdleaf match"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("model.safetensors", SHIPPED.read_bytes(), "not PGN"),
        ("config.toml", b"[td]\nlambda = 1\n", "not PGN"),
        ("a.pgn", gzip.compress(OLD), "not PGN"),
        ("a.pgn", OLD.decode().encode("utf-16"), "UTF-16"),
        ("a.pgn", OLD[:-1] + b"{ [%eval 0.", "cut off"),
        ("a.pgn", OLD + b'\n\n[Event "ne', "cut off"),
        ("a.pgn.gz", gzip.compress(OLD)[:-4], "cannot be unpacked"),
        ("a.pgn.zst", b"", "packed only as"),
    ],
    ids=range(8),
)
def test_a_file_that_games_would_spoil_is_left_alone(name, data, cause):
    Path(name).write_bytes(data)
    with pytest.raises(tdleaf.InputError, match=f"{name}: .*{cause}"):
        play(name)
    assert Path(name).read_bytes() == data


def test_a_full_disk_tears_no_game():
    play("warm.pgn")
    Path("a.pgn").write_bytes(OLD)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (400, limits[1]))
    try:
        with pytest.raises(tdleaf.TdleafError, match=r"a\.pgn: File too large"):
            play("a.pgn")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("a.pgn").read_bytes() == OLD


def test_two_matches_share_a_file():
    Path("a.pgn.gz").write_bytes(gzip.compress(OLD))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda seed: play("a.pgn.gz", games=6, seed=seed), range(2)))
    assert len(events(gzip.decompress(Path("a.pgn.gz").read_bytes()))) == 13


def test_export_replaces_an_edited_file_only_by_force():
    path = Path("t.json")
    export("material", path)
    export("material", path)
    exported = path.read_text()
    path.write_text(edited := exported.replace('"value": 900', '"value":  950'))
    with pytest.raises(tdleaf.InputError, match="--force"):
        export("material", path)
    with pytest.raises(tdleaf.InputError, match="own input"):
        export("t.json", path, force=True)
    assert path.read_text() == edited
    export("material", path, force=True)
    assert path.read_text() == exported


def test_inspect_replaces_no_file_but_its_own_picture(monkeypatch):
    monkeypatch.setattr("tdleaf.cli.commands.models._INSPECTED_GAMES", 2)
    Path("notes.png").write_bytes(OLD)
    with pytest.raises(tdleaf.InputError, match="--force"):
        inspect("material", Path("notes.png"))
    assert Path("notes.png").read_bytes() == OLD
    Path("a.png").write_bytes((ROOT / "docs/images/piece_squares.png").read_bytes())
    inspect("material", Path("a.png"))
