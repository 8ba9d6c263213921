"""Fit the two numbers of `uci/win_rates.py` to the shipped model's games against itself.

python benchmarks/win_rates.py
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import tdleaf

GAMES, NODES, MOST_SCORE = 400, 10_000, 1500


def main() -> None:
    games = tdleaf.selfplay(games=GAMES, nodes=NODES, settings={"play.opening_plies": 4})
    plies = games.to_pandas().dropna(subset="score").query("abs(score) < @MOST_SCORE")
    score, result = plies["score"].to_numpy(float), plies["result"].to_numpy()

    def surprise(numbers: np.ndarray) -> float:
        win, loss = (expit((sign * score - numbers[0]) / numbers[1]) for sign in (1, -1))
        chances = np.choose(result + 1, [loss, 1 - win - loss, win])
        return -np.log(np.maximum(chances, 1e-12)).mean()

    even_score, spread = minimize(surprise, [200, 100], method="Nelder-Mead").x
    print(f"even score {even_score:.0f}, spread {spread:.0f}, from {len(score):,} positions")


if __name__ == "__main__":
    main()
