import gzip
import itertools
import struct
from pathlib import Path

import chess
import chess.polyglot
import pytest

from tdleaf.arena.openings import openings
from tdleaf.errors import InputError
from tdleaf.games.chess.formats.books import read_book
from tests.helpers import CHESS

FENS = [
    "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1",
    "rnbqkbnr/ppp1pppp/8/3p4/3P4/8/PPP1PPPP/RNBQKBNR w KQkq - 0 2",
]
LINES = "\n".join(FENS) + "\n"
PGN = '[Event "a"]\n\n1. e4 (1. c4 c5) {a remark} *\n\n[Event "b"]\n\n1. d4 d5 *\n'


def positions(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return sorted(board.epd() for board in itertools.islice(read_book(Path(name)), 10))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("book.epd", LINES),
        ("book.epd", "".join(f'{chess.Board(fen).epd()} id "x; y"; c0 "z";\n' for fen in FENS)),
        ("book.epd", "".join(f"{chess.Board(fen).epd()};\n" for fen in FENS)),
        ("BOOK.FEN", "\ufeffMy openings\r\n\r\n" + LINES.replace("\n", " \r\n\r\n")),
        ("book.txt", LINES.encode("utf-16")),
        ("book.epd.gz", gzip.compress(LINES.encode(), mtime=0)),
        ("book.pgn", PGN),
        ("book.pgn", PGN.replace('"a"', '"Réti"').replace("\n", "\r\n").encode("cp1252")),
        ("book.pgn.gz", gzip.compress(f"\ufeff{PGN}".encode(), mtime=0)),
    ],
    ids=range(9),
)
def test_every_form_gives_the_same_positions(name, data):
    assert positions(name, data) == sorted(chess.Board(fen).epd() for fen in FENS)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.epd", "\n", "a.epd: it holds no positions"),
        ("a.pgn", "Dear diary,\nnothing happened.\n", "a.pgn: it holds no positions"),
        ("a.bin", b"\0" * 16, "a.bin: it holds no positions"),
        ("a.bin", b"", "a.bin: it holds no positions"),
        ("a.bin", b"\0" * 17, "a.bin: it is cut off"),
        (
            "a.epd.gz",
            gzip.compress(LINES.encode(), mtime=0)[:-20],
            "a.epd.gz: Compressed file ended",
        ),
        ("a.epd", LINES + "oops\n", "a.epd, line 3: 'oops' is not"),
        (
            "a.epd",
            "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w HFhf - 0 1\n",
            "a.epd, line 1: .*Chess960",
        ),
        ("a.epd", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1\n", "line 1: the game is already over"),
        ("a.pgn", PGN + '\n[Event "c"]\n\n1. e4 e4 *\n', "a.pgn, game 3: illegal san: 'e4'"),
        ("a.pgn", '[Variant "Chess960"]\n\n1. e4 *\n', "game 1: Chess960 is not standard"),
        ("a.pgn", '[Variant "Atomic"]\n\n1. e4 *\n', "game 1: atomic is not standard"),
    ],
    ids=range(12),
)
def test_bad_books_are_refused_by_name(name, data, cause):
    with pytest.raises(InputError, match=cause):
        positions(name, data)


@pytest.mark.parametrize("every", [1, 2], ids=["both sides", "White only"])
def test_polyglots_king_takes_rook_castles(every):
    board, entries = chess.Board(), []
    for text in ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5", "e1h1"]:
        move = chess.Move.from_uci(text)
        entries.append(
            struct.pack(
                ">QHHI",
                chess.polyglot.zobrist_hash(board),
                move.from_square << 6 | move.to_square,
                1,
                0,
            )
        )
        board.push(move)
    Path("book.bin").write_bytes(b"".join(sorted(entries[::every])))
    opening = next(read_book(Path("book.bin")))
    assert opening.peek().uci() == "e1g1"
    assert opening.board_fen().endswith("RNBQ1RK1")


@pytest.mark.parametrize("book", [None, [chess.Board(fen) for fen in FENS]])
def test_no_opening_comes_twice(book):
    boards = list(itertools.islice(openings(CHESS, book, seed=1), 200))
    assert len({board.epd() for board in boards}) == 200
    assert not book or boards[:2] == book


def main_lines(text):
    Path("a.pgn").write_bytes(text.encode() if isinstance(text, str) else text)
    return sorted(" ".join(map(str, board.move_stack)) for board in read_book(Path("a.pgn")))


CASTLED = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1"
ENDING = '[FEN "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"]'


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O–O 1–0", [CASTLED]),
        ("1.e4! e5?! 2.Nf3 $1 (2.f4 -- *) 2…Nc6= 3.Bc4 +/- Bc5 ; a {\n4.0-0 ½-½ {end}", [CASTLED]),
        ('[Event "a"]\n\n1. e4 e5 2. Nf3\n\nNc6\n\n\n3. Bc4 Bc5 4. O-O *', [CASTLED]),
        ("1. e4 a6 2. e5 d5 3. exd6e.p. *", ["e2e4 a7a6 e4e5 d7d5 e5d6"]),
        ('[Event "a"]\n1. e4 *\n[Event "b"]\n1. d4\n[Event "c"] 1. c4', ["c2c4", "d2d4", "e2e4"]),
        ('[Round 1]\n[ClusterOptions "a\n[White "b"\n\n1. e4 *', ["e2e4"]),
        ("1. e4 * 1. d4\n\n1. c4", ["c2c4", "d2d4", "e2e4"]),
        ('My book\n[White "a "b" {c"]\n\n1. e4 *\0\n', ["e2e4"]),
        ('[White "Ђорђевић, Алехин"]\n\n1. e4 {ќ} *'.encode("cp1251"), ["e2e4"]),
    ],
    ids=range(9),
)
def test_every_move_is_read(text, lines):
    assert main_lines(text) == lines


@pytest.mark.parametrize("tag", [f"{ENDING}\n\n\n", ENDING.replace("FEN", "Fen"), f"{ENDING}\n;\n"])
def test_moves_start_from_their_fen_tag(tag):
    assert positions("a.pgn", f"{tag}\n1. e4 *") == ["4k3/8/8/8/4P3/8/8/4K3 b - -"]


@pytest.mark.parametrize(
    "moves",
    [
        *(f"2. {move} *" for move in ["Sf3", "♘f3", "nf3", "Nf3x", "Nf9", "Кf3", "Nf3Nc6", "f4f"]),
        "2. Nf3 (2. Ke3) *",
        "2. N f3 *",
        "2. Nf3 [or f4] Nc6 *",
        "2. Nf3 (2. f4 *",
        "2. Nf3 ) Nc6 *",
        "2. Nf3 } Nc6 *",
        "2. Nf3 {never closed Nc6 *",
        '2. Nf3 {never closed *\n\n[Event "b"]\n\n1. d4 {closed} *',
        "1. d4 d5 *",
        "1-0 2. Nf3",
    ],
)
def test_a_token_that_is_not_read_is_refused_with_its_line(moves):
    with pytest.raises(InputError, match=r"a\.pgn, game .*, on line 4$"):
        main_lines(f'[Event "a"]\n\n1. e4 e5\n{moves}\n')


def test_an_epd_keeps_its_counters():
    Path("a.epd").write_text('4k3/8/8/8/8/8/4P3/4K3 w - - c0 "hmvc 1;"; hmvc 90; fmvn 55;')
    assert next(read_book(Path("a.epd"))).fen().endswith(" 90 55")
