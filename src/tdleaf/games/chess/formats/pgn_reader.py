"""Reading PGN with nothing skipped.

python-chess passes over text that it does not know, and ends a game at any blank line. So the games
are marked off here, and it is handed each one only after every token has been accounted for.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import chess
import chess.pgn

from tdleaf.errors import InputError
from tdleaf.games.chess.formats.text import DASHES, plain_move
from tdleaf.games.chess.rules.boards import check_board

_REMARK = r"\{[^}]*\}|;.*|^[ ]?%.*"
_RESULT = rf"\*|(?<![\w/])(?:1[{DASHES}]0|0[{DASHES}]1|1/2(?:[{DASHES}]1/2)?|½[{DASHES}]½)(?![\w/])"
_LANDMARKS = re.compile(
    rf"""(?P<remark>{_REMARK})
    | (?P<tag>(?P<own_line>^)?\[[ \t]*(?P<name>\w[\w+\#=:-]*)
        (?P<value>[ \t]*"(?:\\.|[^"\\\n])*"[ \t]*\] | [ \t]*".*?"[ \t]*\]
            | (?(own_line) [ \t]+"?[^"\]\n]*+"?\]?[ \t]*$ | (?!))))  # a quote or bracket is missing
    | (?P<result>(?:{_RESULT})(?!\s*\)))
    | (?P<gap>\n(?:[^\S\n]*\n)+)""",
    re.VERBOSE | re.MULTILINE,
)
_TOKENS = re.compile(
    rf"""(?P<aside>{_REMARK} | {_RESULT} | \$\d+ | e\.p\.? | [.…]+ | [!?]+
        | (?!--)(?:[-+=/~\#±∓⩲⩱∞]{{1,4}}|ep)(?![^\s(){{;$]))
    | (?P<number>[1-9]\d{{0,5}}(?!\d))
    | (?P<bracket>[()])
    | (?P<move>-- | [^\s(){{;$!?*]+?(?=e\.p|[-+=/±∓⩲⩱∞]{{0,4}}(?:[\s(){{;$!?*]|\Z)) | \S)""",
    re.VERBOSE | re.MULTILINE,
)
_FIRST_NUMBER = re.compile(r"\s*1\.(?!\s*\.)")
_NEEDED_TAGS = {"fen": "FEN", "variant": "Variant"}


@dataclass
class GameText:
    """Where a game is in its file."""

    start: int
    moves_start: int
    end: int = 0
    tags: dict[str, str] = field(default_factory=dict)  # those that decide the first position
    results: list[str] = field(default_factory=list)  # in its tag, and after its moves


def split_games(text: str) -> Iterator[GameText]:
    """A game ends at its result, or where the next one plainly begins."""
    game, names, opening, last, after_gap = GameText(0, 0), set[str](), "", 0, False
    for mark in _LANDMARKS.finditer(text):
        opening = opening or text[last : mark.start()].strip()
        kind, name, last = mark.lastgroup, (mark["name"] or "").lower(), mark.end()
        if kind == "tag":
            is_over = bool(opening) or (name in names and (after_gap or name == "fen"))
        elif kind == "gap" and opening:
            is_bare = not names and not opening[0].isdigit()
            is_over = is_bare or bool(_FIRST_NUMBER.match(text, last))
        else:
            is_over = kind == "result"
        if is_over:
            game.end = mark.start()
            game.results += [mark[0]] * (kind == "result")
            if not _is_title(text, game):
                yield game
            start = mark.start() if kind == "tag" else last
            game, names, opening = GameText(start, start), set(), ""
        if kind == "tag":
            game.start = game.start if names else mark.start()
            names.add(name)
            game.moves_start = last
            game.results += [mark["value"].strip(' \t"]')] * (name == "result")
            if name in _NEEDED_TAGS:
                game.tags[_NEEDED_TAGS[name]] = mark["value"].strip(' \t"]')
        after_gap = kind == "gap"
    game.end = len(text)
    if (names or opening or text[last:].strip()) and not _is_title(text, game):
        yield game


def read_main_line(text: str, game: GameText) -> chess.Board:
    """The last position, with the moves that led there. Variations are checked too."""
    reader = _Reader(game.start)
    try:
        tags = "".join(f'[{name} "{value}"]\n' for name, value in game.tags.items())
        checked = f'[Event ""]\n{tags}\n{" ".join(reader.scan(text, game))} *'
        reader.place = game.start
        board = chess.pgn.read_game(io.StringIO(checked), Visitor=lambda: reader)
    except ValueError as error:
        line = text.count("\n", 0, reader.place) + 1
        raise InputError(f"{str(error)[:200]}, on line {line}") from None
    assert board is not None
    return board


def _is_title(text: str, game: GameText) -> bool:
    return game.moves_start == 0 and not re.search(r"[a-h][1-8]\b|\b1\.\s", text[: game.end])


class _Reader(chess.pgn.BaseVisitor[chess.Board]):
    """`place` follows the token in hand, for the error. A visitor raises at an illegal move."""

    def __init__(self, place: int) -> None:
        self.place, self._places = place, list[int]()
        self._board: chess.Board | None = None

    def scan(self, text: str, game: GameText) -> Iterator[str]:
        """The moves and brackets."""
        open_brackets, plies, previous = list[int](), 0, "("
        for token in _TOKENS.finditer(text, game.moves_start, game.end):
            self.place, kind, word = token.start(), token.lastgroup, token[0]
            if word[0] == "{" and (word == "{" or re.search(r'\n\[\w+ "[^{]*\{', word)):
                raise InputError("a comment is never closed")
            if kind == "number" and not open_brackets:
                _check_number(int(word), plies, "FEN" in game.tags)
            elif kind == "move":
                yield (previous := plain_move(word))
                self._places.append(self.place)
                plies += not open_brackets
            elif kind == "bracket":
                if word == "(" and previous != "(":
                    open_brackets.append(self.place)
                elif word == ")" and open_brackets:
                    open_brackets.pop()
                else:
                    raise InputError(f"{word!r} is out of place")
                yield (previous := word)
        if open_brackets:
            self.place = open_brackets[0]
            raise InputError("a variation is never closed")
        self._places.reverse()

    def visit_board(self, board: chess.Board) -> None:
        if self._board is None:
            self._board = check_board(board)

    def begin_parse_san(self, board: chess.Board, san: str) -> None:
        self.place = self._places.pop()

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        if not move and board is self._board:
            raise InputError("it has a null move")

    def result(self) -> chess.Board:
        assert self._board is not None
        return self._board


def _check_number(number: int, plies: int, has_fen: bool) -> None:
    """Numbers are often a little off. These two cases would play moves from the wrong position."""
    if number == 1 and plies >= 2:
        raise InputError("move 1 comes again, with no result or blank line before it")
    if number > 1 and plies == 0 and not has_fen:
        raise InputError(f"it starts at move {number}, with no FEN tag")
