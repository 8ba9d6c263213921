"""Do differences on the rating scale agree with direct matches?

    python benchmarks/check_scale.py FOLDER [FIRST_SEED]

It trains models of every kind and strength into FOLDER, unless they are there, and rates each. Then
each meets the next stronger one, and the third next, in 2,000 games. None of them is a rung.
"""

import itertools
import math
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import tdleaf
from tdleaf.config.sources import Source, parse_assignments
from tdleaf.system.resources import usable_cores
from tdleaf.training.inline import train_inline

MODELS = {
    "net0": "games=1 optimiser.rate=0",
    "lin0": "games=1 optimiser.rate=0 model.kind=linear",
    **{f"net{games}": f"games={games}" for games in (60, 150, 300, 600, 1200, 3000, 8000, 20_000)},
    **{f"lin{games}": f"games={games} model.kind=linear" for games in (50, 200, 800, 3000, 12_000)},
    **{f"spl{games}": f"games={games} model.kind=spline" for games in (400, 2000, 10_000)},
    "mat500": "games=500 model.kind=linear model.init=material",
    "sgd2000": "games=2000 optimiser.kind=sgd",
    "back1000": "games=1000 td.view=backward model.kind=linear",
    "root4000": "games=4000 td.rule=td",
    "mc3000": "games=3000 td.lambda=1",
    "td0": "games=3000 td.lambda=0",
    "kb": "games=6000 model.king_buckets=4 model.width=256",
    "hurt": "games=3000 model.init=shipped",
    "soft": "games=1000 model.init=shipped optimiser.rate=0.0001",
}


def train(path: Path, seed: int) -> None:
    if not path.exists():
        settings = parse_assignments(f"{MODELS[path.stem]} seed={seed} yardstick.checks=0".split())
        with tempfile.TemporaryDirectory() as scratch:
            train_inline([Source(path.stem, settings)], Path(scratch, "run"))
            shutil.copy(Path(scratch, "run", "model.safetensors"), path)


def main(folder: Path, first_seed: int = 1) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.safetensors" for name in MODELS]
    with ProcessPoolExecutor(usable_cores()) as processes:
        list(processes.map(train, paths, itertools.count(first_seed)))
    rated = sorted(map(tdleaf.rate, paths), key=lambda player: player.elo)
    agreed = []
    for step in (1, 3):
        for a, b in zip(rated[step:], rated, strict=False):
            match = tdleaf.match(a.model, b.model, games=2000, nodes=a.nodes, fresh=True)
            margin = math.hypot(*((each.elo_high - each.elo_low) / 2 for each in (a, b, match)))
            agreed.append(abs(a.elo - b.elo - match.elo) <= margin)
            print(
                f"{Path(a.model).stem} {a.elo:.0f} v {Path(b.model).stem} {b.elo:.0f}: "
                f"{a.elo - b.elo:+.0f} rated, {match.elo:+.0f} played, ± {margin:.0f} together",
                flush=True,
            )
    print(f"{sum(agreed)} of {len(agreed)} pairs agree.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
