"""Spoiled books and suites are read or refused, and whatever is read can be searched."""

import itertools
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdleaf
from tdleaf.arena.openings import openings
from tdleaf.arena.suite import read_suite
from tdleaf.games.chess.formats.books import read_book
from tests.helpers import CHESS, STARTS

SAMPLES = {
    "book.epd": "\n".join(STARTS),
    "book.pgn": f'[FEN "{STARTS[1]}"]\n\n1. dxc6 (1. Kd2 {{x}}) Rxa1+ *\n\n[Round "2"]\n\n1. e4 *',
    "suite.epd": f'{STARTS[1][:-4]} bm dxc6; am Ra2; id "a.1"; c8 "10 2"; c9 "d5c6 a1a2";',
}
PIECES = [*'kKqQpP18/ -;"()[]{}\n\0=', "bm", "--", "9" * 5000, "(" * 2000, "\xff", '[Variant "x"]']
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(PIECES)), max_size=3)


@pytest.mark.parametrize("name", SAMPLES)
def test_spoiled_files(name):
    model, read = tdleaf.load_model("material"), []

    @settings(max_examples=400)
    @given(edits)
    def check(changes):
        text = SAMPLES[name]
        for place, cut, piece in changes:
            at = int(place * len(text))
            text = text[:at] + piece + text[at + cut :]
        Path(name).write_bytes(text.encode("latin-1"))
        try:
            if name.startswith("suite"):
                boards = [problem.board for problem in read_suite(Path(name))]
            else:
                boards = list(itertools.islice(openings(CHESS, read_book(Path(name)), 0), 6))
        except tdleaf.InputError as error:
            assert str(error).startswith(name)
            return
        read.extend(boards)
        assert all(board.is_legal(model.search(board, depth=2).move) for board in boards)

    check()
    assert read
