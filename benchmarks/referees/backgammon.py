"""Backgammon models against pubeval and GNU Backgammon at 0 ply, which also checks the rules.

pip install gnubg-nn
python benchmarks/referees/backgammon.py MODEL... [--against pubeval] [--games 20000]
python benchmarks/referees/backgammon.py MODEL --positions 100000
"""

import argparse
import itertools
from collections.abc import Callable, Iterator

import gnubg_nn
import numpy as np

import tdleaf
from tdleaf.games.backgammon.rules import PART_BITS
from tdleaf.games.board import Board
from tdleaf.games.hooks import push
from tdleaf.games.interface import load_game
from tdleaf.rating.scores import margin_of_mean
from tdleaf.search.searcher import Searcher

ENGINE = load_game("backgammon").engine
FIRST_SEED = 10**9  # of the dice; no training run has used these

Chooser = Callable[[Board], int]  # gives a play's code


def as_theirs(board: Board) -> tuple[object, int, int]:
    position_id, dice = board.fen().split()
    return gnubg_nn.board_from_position_id(position_id), int(dice[0]), int(dice[1])


def code_of(parts: list[tuple[int, int]]) -> int:
    """From points numbered as people do, with 25 for the bar and 0 for off the board."""
    move = 0
    for source, target in parts:
        move = move << PART_BITS | source << 5 | max(target, 0)
    return move + 1


def gnubg(board: Board) -> int:
    return code_of(gnubg_nn.best_move(*as_theirs(board)))


def pubeval(board: Board) -> int:
    places = [place + 1 for place in gnubg_nn.pub_best_move(*as_theirs(board))]
    return code_of(list(zip(places[::2], places[1::2], strict=True)))


def chooser_for(model: str, depth: int) -> Chooser:
    searcher = Searcher(tdleaf.load_model(model).model, hash_mb=1)
    searcher.set_limits(depth=depth)
    return lambda board: searcher.search(board.state).move.code


def positions_in(board: Board, players: tuple[Chooser, Chooser]) -> Iterator[Board]:
    """Plays the game to its end, on that one board."""
    while not board.state.ending:
        yield board
        is_forced = board.state.move_count == 1
        code = board.state.moves[0] if is_forced else players[not board.turn](board)
        ENGINE.bound(push)(board.state, int(code))


def points_won(ours: Chooser, theirs: Chooser, number: int) -> float:
    """The two games of a pair have the same dice."""
    board, is_second = ENGINE.board(seed=FIRST_SEED + number // 2), number % 2
    for _ in positions_in(board, (theirs, ours) if is_second else (ours, theirs)):
        pass
    return -board.state.position.points if is_second else board.state.position.points


def boards_after(board: Board, codes: list[int]) -> list[bytes]:
    after = np.empty(1, ENGINE.state).view(np.recarray)[0]
    found = []
    for code in codes:
        ENGINE.load(after, board)
        ENGINE.bound(push)(after, code)
        found.append(after["position"]["state"]["checkers"].tobytes())
    return sorted(found)


def check_plays(ours: Chooser, count: int) -> None:
    games = (ENGINE.board(seed=FIRST_SEED + number) for number in itertools.count())
    boards = (board for game in games for board in positions_in(game, (ours, gnubg)))
    plays = faults = 0
    for board in itertools.islice(boards, count):
        own = board.state.moves[: board.state.move_count].tolist()
        theirs = [code_of(parts) for _, parts in gnubg_nn.moves(*as_theirs(board), True)]
        plays += len(own)
        if boards_after(board, own) != boards_after(board, theirs or [code_of([])]):
            faults += 1
            print("The plays differ in", board.fen())
    print(f"{count:,} positions with {plays:,} plays: {faults} differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--against", choices=["gnubg", "pubeval"], default="gnubg")
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--depth", type=int, default=1)
    parser.add_argument("--positions", type=int, help="check the legal plays in so many")
    options = parser.parse_args()
    theirs = gnubg if options.against == "gnubg" else pubeval
    for model in options.models:
        ours = chooser_for(model, options.depth)
        if options.positions:
            check_plays(ours, options.positions)
            continue
        pairs = np.reshape([points_won(ours, theirs, n) for n in range(options.games)], (-1, 2))
        points, wins = pairs.mean(axis=1), (pairs > 0).mean(axis=1)
        print(
            f"{model} v {options.against}, {options.games:,} games: "
            f"{points.mean():+.3f} ± {margin_of_mean(points):.3f} points a game, "
            f"{wins.mean():.1%} ± {margin_of_mean(wins):.1%} won",
            flush=True,
        )


if __name__ == "__main__":
    main()
