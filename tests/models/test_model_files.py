import json
from dataclasses import replace
from pathlib import Path

import chess
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from tdleaf import load_model
from tdleaf.errors import InputError
from tdleaf.models.file import MODEL_FORMAT, save_model
from tdleaf.models.lookup import SHIPPED, read_model
from tdleaf.models.tables.architecture import material_model
from tdleaf.models.tables.json_file import write_tables
from tdleaf.storage.container import Format
from tests.helpers import LINEAR, NET, SHAPES, noisy_model, random_game, tdleaf

FILE = Path("model.safetensors")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_model_reads_back_from_its_file_or_its_folder(shape):
    save_model(noisy_model(shape), FILE)
    assert read_model(FILE).sha256 == read_model(".").sha256 == noisy_model(shape).sha256
    assert read_model(FILE).architecture == shape


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: FILE.write_bytes(FILE.read_bytes()[:-10]), "cut off"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:-1] + b"\1"), "checksum"),
        (lambda: FILE.write_text("hello"), "not a tdleaf model"),
        (lambda: save_file({"w": np.zeros(3)}, FILE), "not a tdleaf model"),
        (lambda: replace(MODEL_FORMAT, migrations=[None]).save(FILE, {}, {}), "version 2.*Upgrade"),
        (
            lambda: MODEL_FORMAT.save(FILE, {"shape": NET.model_dump()}, material_model().tensors),
            "tensors",
        ),
        (lambda: MODEL_FORMAT.save(FILE, {"shape": {"kind": "net", "width": 10**9}}, {}), "width"),
        (lambda: MODEL_FORMAT.save(FILE, [], {}), "damaged"),
    ],
)
def test_bad_files_are_refused_by_name(spoil, cause):
    save_model(material_model(), FILE)
    spoil()
    with pytest.raises(InputError, match=f"model.safetensors: .*{cause}"):
        read_model(FILE)


def test_an_older_version_goes_through_each_later_migration():
    def step(number):
        return lambda contents: ({"steps": [*contents[0]["steps"], number]}, contents[1])

    for version, expected in {1: [1, 2], 2: [2], 3: []}.items():
        Format("thing", 1, [None] * (version - 1)).save(FILE, {"steps": []}, {})
        assert Format("thing", 1, [step(1), step(2)]).load(FILE) == ({"steps": expected}, {})


@settings(max_examples=300)
@given(st.integers(0, 600), st.binary(min_size=1, max_size=4))
def test_a_changed_byte_never_gives_another_model(place, noise):
    save_model(noisy_model(LINEAR), FILE)
    data = bytearray(FILE.read_bytes())
    data[place : place + len(noise)] = noise
    FILE.write_bytes(data)
    try:
        assert read_model(FILE).sha256 == noisy_model(LINEAR).sha256
    except InputError as error:
        assert FILE.name in str(error)


def test_exported_tables_evaluate_as_the_model_does():
    save_model(noisy_model(LINEAR), FILE)
    tdleaf("export", FILE, "tables.json")
    for board in (random_game(seed, 3 * seed) for seed in range(30)):
        assert load_model("tables.json").evaluate(board) == load_model(FILE).evaluate(board)


def edited_tables(edit):
    write_tables(material_model(), Path("t.json"))
    tables = json.loads(Path("t.json").read_text())
    edit(tables)
    Path("t.json").write_text(
        "\ufeff" + json.dumps(tables, indent=1).replace("\n", "\r\n").replace("rook", "Rook")
    )
    return "t.json"


def test_tables_have_rank_8_first_and_taper_by_phase():
    def edit(tables):
        tables["middlegame"]["rook"]["squares"][1][0] = 240  # a7
        tables["endgame"]["rook"]["value"] = 620
        tables["tempo"] = 7

    model = load_model(edited_tables(edit))
    assert (
        model.evaluate(chess.Board("4k3/R7/8/8/8/8/8/4K3 w - - 0 1"))
        == (740 * 2 + 620 * 22) / 24 + 7
    )


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda tables: tables["endgame"].pop("king"), "endgame.king is missing"),
        (
            lambda tables: tables["endgame"]["pawn"]["squares"][3].pop(),
            r"endgame.pawn.squares\[3\]",
        ),
        (lambda tables: tables["endgame"]["queen"].update(value=9000), "endgame.queen: .*beyond"),
        (lambda tables: tables.update(tempi=3), "tempi"),
        (lambda tables: tables.update(version=2), "version"),
    ],
)
def test_bad_tables_are_refused_by_place(edit, cause):
    with pytest.raises(InputError, match=f"t.json: {cause}"):
        read_model(edited_tables(edit))


def test_shipped_is_our_model_unless_the_user_has_one_of_that_name():
    ours = read_model(SHIPPED).sha256
    assert read_model("shipped").sha256 == ours
    Path("shipped").mkdir()
    assert read_model("shipped").sha256 == ours
    save_model(noisy_model(LINEAR), Path("shipped/model.safetensors"))
    assert read_model("shipped").sha256 == noisy_model(LINEAR).sha256
