"""Draw Elo against CPU time, from the snapshots of finished runs.

python benchmarks/elo_by_time.py PICTURE.png OPPONENT RUN [RUN ...]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tdleaf
from arena.stats import elo_of
from engine.model_file import read_model

GAMES, NODES = 100, 1000


def main(picture: str, opponent: str, *runs: str) -> None:
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    curves = []
    for seed, run in enumerate(runs):
        snapshots = sorted(Path(run, "snapshots").glob("[0-9]*"))
        seconds = [read_model(path).origin["cpu_seconds"] for path in snapshots]
        scores = [
            tdleaf.match(path, opponent, games=GAMES, nodes=NODES, seed=seed).score
            for path in snapshots
        ]
        axes.plot(seconds, [elo_of(score) for score in scores], ".", color="0.6")
        curves.append((seconds, scores))
    seconds, scores = np.mean(curves, axis=0)
    axes.plot(seconds, [elo_of(score) for score in scores], "o-")
    axes.axhline(0, color="0.3", linewidth=1)
    axes.grid(alpha=0.3)
    axes.set(xlabel="CPU seconds of training, from random weights", xlim=(0, None))
    axes.set(ylabel=f"Elo over {Path(opponent).stem}, {NODES:,} nodes a move")
    axes.set_title(f"The mean of {len(runs)} runs; each grey dot is {GAMES} games", fontsize=10)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
