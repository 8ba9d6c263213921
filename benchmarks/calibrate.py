"""Rate the rungs of the ladder against each other, and write that into its scale.json.

    python benchmarks/calibrate.py [PAIRS]

Each rung meets the next three. The games are the same on every machine. After a change to the rungs
or to the search, raise `version` in scale.json and run this.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tdleaf.arena.ladder.games import LadderGames, fingerprint
from tdleaf.arena.ladder.rungs import SCALE_FILE, rung_player
from tdleaf.arena.statistics.bradley_terry import fit_ratings
from tdleaf.arena.statistics.pentanomial import elo_of, mean_score, score_interval
from tdleaf.system.resources import usable_cores

NEIGHBOURS = 3


def play(number: int, names: tuple[str, str], pairs: int) -> list[int]:
    a, b = map(rung_player, names)
    return LadderGames().play(a, b, number * pairs, pairs).pairs


def main(pairs: int = 700) -> None:
    stored = json.loads(SCALE_FILE.read_text())
    names = list(stored["players"])
    meetings = [(b, a) for at, a in enumerate(names) for b in names[at + 1 :][:NEIGHBOURS]]
    with ThreadPoolExecutor(usable_cores()) as threads:
        counts = threads.map(play, range(len(meetings)), meetings, [pairs] * len(meetings))
        results = dict(zip(meetings, counts, strict=True))
    elos = {name: round(rated.value) for name, rated in fit_ratings(results, names[0]).items()}
    for (a, b), counted in results.items():
        direct, noise = elo_of(mean_score(counted)), np.ptp([*map(elo_of, score_interval(counted))])
        gap = elos[a] - elos[b]
        print(f"{a} {elos[a]} v {b}: {gap:+} fitted, {direct:+.0f} ± {noise / 2:.0f} played")
    stored |= {"rungs": {name: elos[name] for name in names}, "fingerprint": fingerprint()}
    SCALE_FILE.write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
