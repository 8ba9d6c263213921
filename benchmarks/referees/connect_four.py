"""How often a model of examples/connect_four.py keeps a position's value, as a solver judges it.

pip install bitbully
python benchmarks/referees/connect_four.py MODEL... [--seconds 0.1] [--openings 1000]
"""

import argparse
import random
from pathlib import Path

import bitbully
import numpy as np
from scipy.stats import binomtest

import tdleaf

RULES = Path(__file__).parents[2] / "examples" / "connect_four.py"
PLIES = range(4, 15)


def random_opening(rng: random.Random, plies: int) -> list[int]:
    """Neither side has won, and the mover cannot win at once."""
    while True:
        board, columns = bitbully.Board(), []
        while len(columns) < plies and not board.can_win_next():
            columns.append(rng.choice(board.legal_moves()))
            board.play(columns[-1])
        if not board.can_win_next():
            return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--seconds", type=float, default=0.1)
    parser.add_argument("--openings", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    tdleaf.allow(RULES)
    rng, solver, cases = random.Random(options.seed), bitbully.BitBully("12-ply-dist"), []
    for _ in range(options.openings):
        columns = random_opening(rng, rng.choice(PLIES))
        scores = solver.score_all_moves(bitbully.Board(columns))
        best = np.sign(max(scores.values()))
        keeping = {str(column + 1) for column, score in scores.items() if np.sign(score) == best}
        cases.append((" ".join(str(column + 1) for column in columns), keeping, len(scores)))
    open_to_error = sum(len(keeping) < moves for _, keeping, moves in cases)
    for model in options.models:
        player = tdleaf.load_model(model)
        kept = sum(
            str(player.search(text, seconds=options.seconds).move) in keeping
            for text, keeping, _ in cases
        )
        low, high = binomtest(kept, len(cases)).proportion_ci()
        print(
            f"{model}: {kept / len(cases):.1%} [{low:.1%}, {high:.1%}] of {len(cases):,} openings. "
            f"{len(cases) - kept} errors, in {open_to_error} where a move can lose value",
            flush=True,
        )


if __name__ == "__main__":
    main()
