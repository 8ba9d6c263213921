"""TD(λ) on the 19-state random walk: error against step size, for several λ.

A walk starts in the middle and steps left or right until it falls off an end, for a reward of -1
or +1. So the true values rise in a line from -0.9 to 0.9.

    python examples/random_walk.py [PICTURE.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from tdleaf import tabular_td_lambda

STATES, EPISODES, RUNS = 19, 10, 40
TRUE_VALUES = np.linspace(-0.9, 0.9, STATES)
LAMBDAS = (0, 0.4, 0.8, 0.9, 0.95, 1)
ALPHAS = np.linspace(0, 1, 26) ** 2  # close together where the high λ have their best

Episode = tuple[np.ndarray, np.ndarray]


def walk(random: np.random.Generator) -> Episode:
    states = [STATES // 2]
    while 0 <= states[-1] < STATES:
        states.append(states[-1] + random.choice((-1, 1)))
    rewards = np.zeros(len(states) - 1)
    rewards[-1] = 1 if states[-1] == STATES else -1
    return np.array(states[:-1]), rewards


def mean_error(runs: list[list[Episode]], alpha: float, lam: float) -> float:
    """The RMS error over the states, averaged over the end of every episode."""
    errors = []
    for episodes in runs:
        values = np.zeros(STATES)
        for states, rewards in episodes:
            values, _ = tabular_td_lambda(values, states, rewards, alpha=alpha, lam=lam)
            values = np.clip(np.nan_to_num(values), -1e3, 1e3)  # large steps diverge
            errors.append(np.sqrt(np.mean((values - TRUE_VALUES) ** 2)))
    return float(np.mean(errors))


def main(picture: str = "random_walk.png") -> None:
    random = np.random.default_rng(0)
    runs = [[walk(random) for _ in range(EPISODES)] for _ in range(RUNS)]
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for lam in LAMBDAS:
        errors = [mean_error(runs, alpha, lam) for alpha in ALPHAS]
        axes.plot(ALPHAS, errors, label=f"λ = {lam}")
        print(f"λ = {lam}: least error {min(errors):.3f}, at α = {ALPHAS[np.argmin(errors)]:.2f}")
    axes.set(xlabel="step size α", ylabel=f"RMS error over the first {EPISODES} episodes")
    axes.set(xlim=(0, 1), ylim=(0.22, 0.58), title="TD(λ) on the 19-state random walk")
    figure.legend(frameon=False, loc="outside right center")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
