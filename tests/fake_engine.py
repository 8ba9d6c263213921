"""A UCI engine that plays its first legal move, and misbehaves as its argument says."""

import sys
import time

import chess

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
        is_due = len(board.move_stack) > 9
        if is_due and (behaviour == "crash" or (behaviour == "crash-later" and games == 2)):
            sys.exit("out of cheese")
        if is_due and behaviour in ("hang", "slow"):
            print("info string pondering life", flush=True)
            time.sleep(60 if behaviour == "hang" else 0.5)
        answers = {"illegal": "a1a1", "null": "0000"} if is_due else {}
        move = answers.get(behaviour) or next(iter(board.legal_moves))
        print(f"info depth 7 score cp 123\nbestmove {move}", flush=True)
