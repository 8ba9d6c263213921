"""EPD test suites: `bm`, `am`, and the points of the Strategic Test Suite."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import chess

from tdleaf.arena.parallel import Parallel
from tdleaf.arena.players.builtin import BasePlayer
from tdleaf.arena.players.identity import examine
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.errors import InputError, TdleafError
from tdleaf.games.chess.formats.epd import (
    located,
    moves_named,
    playable,
    position_lines,
    split_line,
)
from tdleaf.games.chess.formats.text import read_chess_text
from tdleaf.games.chess.rules.notation import to_chess_move
from tdleaf.system.resources import usable_cores

LIMIT_MB = 16


@dataclass(frozen=True)
class Problem:
    theme: str
    board: chess.Board
    points: dict[chess.Move, int]  # a move that is not here earns none


@dataclass
class SuiteResult:
    themes: dict[str, list[int]] = field(default_factory=dict)  # points, out of, positions

    def add(self, problem: Problem, move: chess.Move) -> None:
        earned = problem.points.get(move, 0), max(problem.points.values(), default=0), 1
        totals = self.themes.get(problem.theme, [0, 0, 0])
        self.themes[problem.theme] = [
            total + more for total, more in zip(totals, earned, strict=True)
        ]

    def as_dict(self) -> dict[str, Any]:
        names = "points", "max_points", "positions"
        themes = {
            theme: dict(zip(names, totals, strict=True)) for theme, totals in self.themes.items()
        }
        overall = {name: sum(theme[name] for theme in themes.values()) for name in names}
        return {**overall, "themes": themes}


def read_suite(path: Path) -> list[Problem]:
    problems = []
    for number, line in position_lines(path, read_chess_text(path, LIMIT_MB)):
        with located(path, f"line {number}"):
            board, codes = split_line(line)
            theme = re.sub(r"[\s._#-]*\d+\w?$", "", codes.get("id", "")) or path.stem
            problems.append(Problem(theme, playable(board), _points(board, codes)))
    return problems


def solve(
    spec: PlayerSpec, problems: list[Problem], on_solved: Callable[[int], None] = lambda count: None
) -> SuiteResult:
    """On every core, each position with empty tables."""
    if spec.game != "chess":
        raise InputError(f"{spec.name} plays {spec.game}, and test suites are for chess")
    examine(spec)
    result = SuiteResult()
    with closing(Parallel([player_for(spec) for _ in range(usable_cores())])) as parallel:
        for index, move in enumerate(parallel.map(_best_move, problems)):
            result.add(problems[index], move)
            on_solved(index + 1)
    return result


def _best_move(player: BasePlayer, problem: Problem) -> chess.Move:
    referee = Referee(player.engine)
    outcome = referee.play(player, player, problem.board, max_plies=1)
    if not referee.record.plies:
        raise TdleafError(f"{player.spec.name} {outcome.ending}")
    return to_chess_move(referee.record.moves[0])


def _points(board: chess.Board, codes: dict[str, str]) -> dict[chess.Move, int]:
    graded = _graded_moves(codes)
    if graded:
        points: dict[chess.Move, int] = {}
        for name, earned in graded:  # a move that is named twice keeps its higher points
            (move,) = moves_named(board, name)  # which reads g1f3 too
            points[move] = max(earned, points.get(move, 0))
        return points
    best, avoided = (moves_named(board, codes.get(code, "")) for code in ("bm", "am"))
    if not (best or avoided):
        raise InputError("it has no bm or am operation, so there is nothing to score")
    return {move: 1 for move in best or board.legal_moves if move not in avoided}


def _graded_moves(codes: dict[str, str]) -> list[tuple[str, int]]:
    """From `c9` and `c8`, or else from a `c0` such as "f5=10, Bf2=3"."""
    if re.fullmatch(r"\s*\d[\d\s]*", codes.get("c8", "")) and "c9" in codes:
        names, points = codes["c9"].split(), codes["c8"].split()
        if len(names) != len(points):
            raise InputError(f"c9 has {len(names)} moves, but c8 has {len(points)} points")
        return list(zip(names, map(int, points), strict=True))
    entries = [entry.strip().rpartition("=") for entry in codes.get("c0", "").split(",")]
    are_grades = all(
        re.fullmatch(r"\S*([a-h][1-8]|-O)\S*", name) and earned.isdecimal()
        for name, _, earned in entries
    )
    return [(name, int(earned)) for name, _, earned in entries] if are_grades else []
