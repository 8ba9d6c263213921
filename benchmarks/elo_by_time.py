"""Draw Elo against CPU time, from the snapshots of finished runs with budgets of minutes.

python benchmarks/elo_by_time.py PICTURE.png OPPONENT RUN [RUN ...]
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tdleaf
from tdleaf.arena.statistics.pentanomial import elo_of
from tdleaf.models.lookup import read_model

GAMES, NODES = 100, 1000


def curve(run: str, opponent: str, seed: int) -> tuple[list[float], list[float]]:
    """Each trained snapshot's CPU seconds, and its score."""
    snapshots = [path for path in sorted(Path(run, "snapshots").glob("[0-9]*")) if int(path.stem)]
    seconds = [read_model(path).origin["cpu_seconds"] for path in snapshots]
    results = [
        tdleaf.match(path, opponent, games=GAMES, nodes=NODES, seed=seed) for path in snapshots
    ]
    return seconds, [result.score for result in results]


def main(picture: str, opponent: str, *runs: str) -> None:
    by_budget = defaultdict(list)
    for seed, run in enumerate(runs):
        by_budget[read_model(run).origin["settings"]["minutes"]].append(curve(run, opponent, seed))
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for minutes, curves in sorted(by_budget.items()):
        seconds, scores = np.mean(curves, axis=0)
        label = f"--minutes {minutes:g}: {len(curves)} runs, {GAMES} games each at each point"
        axes.semilogx(seconds, [elo_of(score) for score in scores], "o-", label=label)
    axes.axhline(0, color="0.3", linewidth=1)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3, which="both")
    axes.legend(loc="upper left")
    axes.set(xlabel="CPU seconds of training, from random weights")
    axes.set(ylabel=f"Elo over {Path(opponent).stem}, {NODES:,} nodes a move")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
