"""One game of a PGN file, with its result."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import chess

from tdleaf.errors import InputError
from tdleaf.games.chess.formats.books import LIMIT_MB
from tdleaf.games.chess.formats.epd import located
from tdleaf.games.chess.formats.pgn_reader import read_main_line, split_games
from tdleaf.games.chess.formats.text import DASHES, read_chess_text

MOST_PLIES = 2000
_RESULTS = {f"1 ?[{DASHES}] ?0": 1, f"0 ?[{DASHES}] ?1": -1, "(1/2|½).*": 0}


class ScoredGame(NamedTuple):
    board: chess.Board  # at its end, with its moves
    result: int | None  # for White; None if the file gives none


def read_scored_game(path: Path, number: int) -> ScoredGame:
    """`number` counts from 1."""
    text = read_chess_text(path, LIMIT_MB)
    games = list(itertools.islice(split_games(text), number))
    if len(games) < number:
        raise InputError(f"{path}: it has no game {number:,}: it holds {len(games):,}")
    with located(path, f"game {number}"):
        board, written = read_main_line(text, games[-1]), games[-1].results
        if not 1 <= len(board.move_stack) <= MOST_PLIES:
            raise InputError(f"it has {len(board.move_stack):,} plies, not 1 to {MOST_PLIES:,}")
        if not any(board.legal_moves):
            written = [*written, board.result()]
        results = {
            result
            for form, result in _RESULTS.items()
            for each in written
            if re.fullmatch(form, each)
        }
        if len(results) > 1:
            raise InputError("its Result tag, its last word and its last position do not agree")
    return ScoredGame(board, results.pop() if results else None)
