"""A UCI engine that plays its first legal move, and misbehaves as its argument says."""

import sys
import time

import chess


def search(limits):
    """For `obeys-KIND`: any other kind of limit gets depth 1 at once."""
    kind = behaviour.removeprefix("obeys-")
    amount = int(limits.get(kind, 0))
    time.sleep(amount / 1000 if kind == "movetime" else 0)
    depth, nodes = {"depth": (amount, 3**amount), "nodes": (2, amount)}.get(kind, (1, 7))
    print(f"info depth {depth or 1} nodes {nodes}")


behaviour, board, games = sys.argv[1], chess.Board(), 0
for line in sys.stdin:
    command, *words = line.split()
    if command == "uci":
        print("option name Mood type string default calm\nuciok", flush=True)
    elif command == "isready":
        print("readyok", flush=True)
    elif command == "ucinewgame":
        games += 1
    elif command == "setoption":
        behaviour = words[-1]
    elif command == "position":
        cut = words.index("moves") if "moves" in words else len(words)
        board = chess.Board() if words[0] == "startpos" else chess.Board(" ".join(words[1:cut]))
        for move in words[cut + 1 :]:
            board.push_uci(move)
    elif command == "go":
        is_due = len(board.move_stack) > 9 or len(board.piece_map()) < 5
        if is_due and (behaviour == "crash" or (behaviour == "crash-later" and games == 2)):
            sys.exit("out of cheese")
        if is_due and behaviour in ("hang", "slow"):
            print("info string pondering life", flush=True)
            time.sleep(60 if behaviour == "hang" else 0.5)
        answers = {"illegal": "a1a1", "null": "0000"} if is_due else {}
        move = answers.get(behaviour) or next(iter(board.legal_moves))
        if behaviour.startswith("obeys-"):
            search(dict(zip(words[::2], words[1::2], strict=True)))
        else:
            print("info depth 7 score cp 123")
        print(f"bestmove {move}", flush=True)
