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

ENGINE = load_game("xiangqi").engine
OPENING_PLIES = 6
SECONDS, REPEATS, EVERY_PLIES = 0.2, 3, 15


def boards_of_game(player: tdleaf.Player, rng: random.Random, stubborn: float) -> Iterator[Board]:
    """A search avoids losing by repetition, so now and then both sides go round regardless."""
    board, repeats = ENGINE.board(), False
    yield board
    while not board.state.ending:
        repeats = repeats or rng.random() < stubborn
        if len(board.move_stack) < OPENING_PLIES:
            move = rng.choice(board.legal_moves)
        elif not (repeats and (move := way_back(board))):
            move, repeats = player.search(board, nodes=200).move, False
        board.push(move)
        yield board


def way_back(board: Board) -> Move | None:
    """The move that takes back the mover's last one."""
    last = board.move_stack[-2].code
    back = last >> 7 | (last & 127) << 7
    return ENGINE.move_of(back) if back in board.state.moves[: board.state.move_count] else None


def their_result(fen: str, moves: list[str], legal: list[str]) -> int | None:
    """For the side to move, or None if the game goes on."""
    if not legal:
        return int(np.sign(pyffish.game_result("xiangqi", fen, moves)))
    is_over, value = pyffish.is_optional_game_end("xiangqi", fen, moves)
    return int(np.sign(value)) if is_over else None


def check_rules(player: tdleaf.Player, games: int) -> None:
    endings, positions, faults = Counter[str](), 0, 0
    for number in range(games):
        for board in boards_of_game(player, random.Random(number), stubborn=0.05):
            # Nothing repeats across a capture. The move that led into a cycle counts too.
            if not board.move_stack:
                fen, start, before = board.fen(), 0, board.fen()
            elif board.state.position.halfmove_clock == 0:
                fen, start = before, len(board.move_stack) - 1
            moves, before = [move.name for move in board.move_stack[start:]], board.fen()
            legal, state = pyffish.legal_moves("xiangqi", fen, moves), board.state
            ours = sorted(map(str, board.legal_moves)), state.result if state.ending else None
            positions += 1
            if ours != (sorted(legal), their_result(fen, moves, legal)):
                faults += 1
                print(f"They differ after {fen}: {' '.join(moves)}. Our result is {ours[1]}")
        endings[ENGINE.endings[board.state.ending]] += 1
    print(f"{games:,} games, {positions:,} positions: {faults} differ. Endings: {dict(endings)}")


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
