"""Opening books: EPD or FEN lines, PGN and Polyglot, gzipped or not.

Books can be huge, so an opening is parsed and checked when it is drawn.
"""

import itertools
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.polyglot

from tdleaf.errors import InputError
from tdleaf.games.chess.formats.epd import is_over, located, playable, position_lines, split_line
from tdleaf.games.chess.formats.pgn_reader import read_main_line, split_games
from tdleaf.games.chess.formats.text import read_chess_text
from tdleaf.storage.files import read_bytes

LIMIT_MB = 256
BOOK_PLIES = 32  # the most that are taken from a PGN game or a Polyglot line
_CHECKED_FIRST = 100
_POLYGLOT_ENTRY_BYTES = 16


def read_book(path: Path, seed: int = 0) -> Iterator[chess.Board]:
    """The book's openings in a random order. The first few are checked before it returns."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    rng = random.Random(seed)
    if suffix == ".bin":
        boards = _polyglot_lines(path, rng)
    else:
        text = read_chess_text(path, LIMIT_MB)
        is_pgn = suffix == ".pgn" or re.match(r'\s*\[\w+ "', text)
        boards = _pgn_games(path, text, rng) if is_pgn else read_positions(path, text, rng)
    first = list(itertools.islice(boards, _CHECKED_FIRST))
    if not first:
        raise InputError(f"{path}: it holds no positions past the start of a game")
    return itertools.chain(first, boards)


def read_positions(
    path: Path, text: str, rng: random.Random | None = None
) -> Iterator[chess.Board]:
    lines = position_lines(path, text)
    if rng:
        rng.shuffle(lines)
    for number, line in lines:
        with located(path, f"line {number}"):
            yield playable(split_line(line)[0])


def _pgn_games(path: Path, text: str, rng: random.Random) -> Iterator[chess.Board]:
    games = list(enumerate(split_games(text), 1))
    rng.shuffle(games)
    for number, game in games:
        with located(path, f"game {number}"):
            board = read_main_line(text, game)
            while len(board.move_stack) > BOOK_PLIES:
                board.pop()
            if board.fen() != chess.STARTING_FEN:
                yield playable(_before_the_end(board))


def _polyglot_lines(path: Path, rng: random.Random) -> Iterator[chess.Board]:
    """Walks from the start position, with each move as likely as its weight."""
    data = read_bytes(path, LIMIT_MB)
    if len(data) % _POLYGLOT_ENTRY_BYTES:
        raise InputError(f"{path}: it is cut off, or not a Polyglot book")
    with tempfile.NamedTemporaryFile() as unpacked:
        unpacked.write(data)
        unpacked.flush()
        reader = chess.polyglot.open_reader(unpacked.name)
    with reader:
        while _book_move(reader, chess.Board(), rng):
            board = chess.Board()
            while len(board.move_stack) < BOOK_PLIES and (move := _book_move(reader, board, rng)):
                board.push(move)
            yield _before_the_end(board)


def _book_move(
    reader: chess.polyglot.MemoryMappedReader, board: chess.Board, rng: random.Random
) -> chess.Move | None:
    """A repertoire has one side's moves only. The other side's are those that stay in it."""
    if reader.get(board):
        return reader.weighted_choice(board, random=rng).move
    staying = []
    for move in list(board.legal_moves):
        board.push(move)
        staying += [move] if reader.get(board) else []
        board.pop()
    return rng.choice(staying) if staying else None


def _before_the_end(board: chess.Board) -> chess.Board:
    while board.move_stack and is_over(board):
        board.pop()
    return board
