"""Xiangqi's rules against pyffish, and its search's speed against Fairy-Stockfish.

pip install pyffish
python benchmarks/referees/xiangqi.py rules MODEL [--games 2000]
python benchmarks/referees/xiangqi.py speed MODEL [--engine fairy-stockfish]
"""

import argparse
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator

import chess.engine
import numpy as np
import pyffish

import tdleaf
from tdleaf.arena.players.spec import engine_command
from tdleaf.games.board import Board, Move
from tdleaf.games.interface import load_game
from tdleaf.games.xiangqi.position import DRAWING_PLIES
from tdleaf.games.xiangqi.state import NO_CAPTURE

ENGINE = load_game("xiangqi").engine
VARIANT = "xiangqi120"  # pyffish's own xiangqi is drawn after 100 plies without a capture
pyffish.load_variant_config(f"[{VARIANT}:xiangqi]\nnMoveRule = {DRAWING_PLIES // 2}")
OPENING_PLIES, TRIED_CYCLES = 6, 30
SECONDS, REPEATS, EVERY_PLIES = 0.2, 3, 15


def boards_of_game(player: tdleaf.Player, rng: random.Random, stubborn: float) -> Iterator[Board]:
    """A search avoids losing by repetition, so now and then both sides go round regardless."""
    board, planned = ENGINE.board(), list[Move]()
    yield board
    while not board.state.ending:
        if not planned and rng.random() < stubborn:
            planned = next(decisive_cycles(board, rng), [])
        if planned:
            board.push(planned.pop(0))
        elif len(board.move_stack) < OPENING_PLIES:
            board.push(rng.choice(board.legal_moves))
        else:
            board.push(player.search(board, nodes=200).move)
        yield board


def decisive_cycles(board: Board, rng: random.Random) -> Iterator[list[Move]]:
    """Of some random ways to go round twice, those that either judge says will lose."""
    for _ in range(TRIED_CYCLES):
        trial, cycle = board.copy(), list[Move]()
        while len(cycle) < 8 and not trial.state.ending:
            move = way_back(cycle[-2]) if len(cycle) >= 2 else rng.choice(trial.legal_moves)
            if move not in trial.legal_moves:
                break
            trial.push(move)
            cycle.append(move)
        is_round = len(cycle) == 8 and trial.state.position.halfmove_clock >= 8
        if is_round and (trial.state.result or their_ruling(*recent_game(trial))):
            yield cycle


def way_back(move: Move) -> Move:
    return ENGINE.move_of(move.code >> 7 | (move.code & 127) << 7)


def recent_game(board: Board) -> tuple[str, list[str]]:
    """A FEN and moves. Nothing repeats across a capture, but the capture itself may be a chase."""
    earlier, plies = board.root(), int(board.state.position.halfmove_clock) + 1
    for move in board.move_stack[:-plies]:
        earlier.push(move)
    return earlier.fen(), [move.name for move in board.move_stack[-plies:]]


def their_ruling(fen: str, moves: list[str]) -> int | None:
    """The result for the side to move, or None if the game goes on."""
    is_over, value = pyffish.is_optional_game_end(VARIANT, fen, moves)
    return int(np.sign(value)) if is_over else None


def their_verdict(fen: str, moves: list[str]) -> tuple[list[str], int | None]:
    if not (legal := sorted(pyffish.legal_moves(VARIANT, fen, moves))):
        return legal, int(np.sign(pyffish.game_result(VARIANT, fen, moves)))
    return legal, their_ruling(fen, moves) if len(moves) >= 4 else None


def most_checks(board: Board) -> int:
    """By one side, since the last capture."""
    fen, moves = recent_game(board)
    replayed, checks = ENGINE.board(fen), Counter[bool]()
    for move in moves:
        replayed.push_uci(move)
        position = replayed.state.position
        checks[replayed.turn] += bool(position.is_check and position.halfmove_clock)
    return max(checks.values())


def check_rules(player: tdleaf.Player, games: int) -> None:
    endings, positions, faults, played_on = Counter[str](), 0, 0, 0
    for number in range(games):
        for board in boards_of_game(player, random.Random(number), stubborn=0.03):
            state, (fen, moves) = board.state, recent_game(board)
            ours = sorted(map(str, board.legal_moves)), state.result if state.ending else None
            positions += 1
            theirs = their_verdict(fen, moves)
            if state.ending == NO_CAPTURE and theirs == (ours[0], None) and most_checks(board) > 10:
                played_on += 1  # pyffish leaves a side's checks out of the count, from the eleventh
            elif ours != theirs:
                faults += 1
                print(f"They differ after {fen}: {' '.join(moves)}. Our result is {ours[1]}")
        endings[ENGINE.endings[board.state.ending]] += 1
    print(f"{games:,} games, {positions:,} positions: {faults} differ. Endings: {dict(endings)}")
    print(f"In {played_on} more, pyffish plays on after {DRAWING_PLIES} plies without a capture.")


def race(player: tdleaf.Player, program: str) -> None:
    """Both search the same positions for the same time, in turns."""
    games = (boards_of_game(player, random.Random(number), stubborn=0) for number in range(4))
    boards = [
        board.copy()
        for game in games
        for board in game
        if len(board.move_stack) % EVERY_PLIES == 0 and not board.state.ending
    ]
    limit, speeds = chess.engine.Limit(time=SECONDS), {"tdleaf": [], program: []}
    with chess.engine.SimpleEngine.popen_uci(list(engine_command(f"uci:{program}"))) as engine:
        searches = {
            "tdleaf": lambda board: player.search(board, seconds=SECONDS).nodes,
            program: lambda board: engine.play(board, limit, info=chess.engine.INFO_BASIC).info[
                "nodes"
            ],
        }
        for name in [*searches] * REPEATS:
            started = time.perf_counter()
            speeds[name].append(sum(map(searches[name], boards)) / (time.perf_counter() - started))
    ours, theirs = (statistics.median(each) for each in speeds.values())
    print(f"{len(boards)} positions: {ours:,.0f} nodes/s to {theirs:,.0f}, {ours / theirs:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["rules", "speed"])
    parser.add_argument("model")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--engine", default="fairy-stockfish")
    options = parser.parse_args()
    player = tdleaf.load_model(options.model)
    if options.what == "rules":
        check_rules(player, options.games)
    else:
        race(player, options.engine)


if __name__ == "__main__":
    main()
