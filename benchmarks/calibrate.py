"""Rate the rungs of a game's ladder against each other, and write that into its scale.json.

    python benchmarks/calibrate.py [GAME] [PAIRS]

Each rung meets the next three. Run this after a change to the rungs or to the search.
docs/rating.md says when to raise `version` in scale.json.
"""

import json
import sys

import numpy as np

from tdleaf.arena.ladder.calibration import calibrate
from tdleaf.arena.ladder.games import fingerprint
from tdleaf.arena.ladder.rungs import SCALE_FILE
from tdleaf.arena.statistics.pentanomial import elo_of, mean_score, score_interval
from tdleaf.games.interface import load_game


def main(name: str = "chess", pairs: str = "700") -> None:
    game = load_game(name)
    elos, results = calibrate(game, int(pairs), neighbours=3)
    for (a, b), counted in results.items():
        direct, noise = elo_of(mean_score(counted)), np.ptp([*map(elo_of, score_interval(counted))])
        gap = elos[a] - elos[b]
        print(f"{a} {elos[a]} v {b}: {gap:+} fitted, {direct:+.0f} ± {noise / 2:.0f} played")
    path = game.ladder().folder / SCALE_FILE
    stored = json.loads(path.read_text()) | {"rungs": elos, "fingerprint": fingerprint(game)}
    path.write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
