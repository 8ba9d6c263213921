"""Strength for the time spent: train on this machine, and play other engines on equal clocks.

Finished runs in the folder are used again. Nothing else should be running.

    python benchmarks/strength.py [--minutes 2 10] [--seeds 1 2 3] [--games 200] [--book FILE]
        [--glaurung PROGRAM] [--engines PROGRAM ...] [--clock 2+0.02] [--halogen PROGRAM]
"""

import argparse
from pathlib import Path

import tdleaf
from tdleaf.arena.statistics.pentanomial import score_interval
from tdleaf.cli.bench import race_halogen
from tdleaf.models.lookup import SHIPPED
from tdleaf.rating.seeds import Estimate, mean_over_seeds

OPENINGS_SEED = 2027  # no search or learning change was ever tested on these


def play(name: str, model: Path, engine: str, options: argparse.Namespace, seed: int) -> Estimate:
    result = tdleaf.match(
        model,
        f"uci:{engine}",
        games=options.games,
        clock=options.clock,
        book=options.book,
        seed=OPENINGS_SEED + seed,
    )
    (low, high), (ours, theirs) = score_interval(result.pairs), result.thinking_seconds
    print(
        f"{name} v {engine}: {result.score:.1%} [{low:.1%}, {high:.1%}] of {result.games} games; "
        f"pairs {result.pairs}; time {ours:.0f} s to {theirs:.0f} s; "
        f"forfeits {[len(own) for own in result.forfeits]}",
        flush=True,
    )
    return Estimate(result.score, (high - low) / 3.92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="*", default=[2, 10])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument(
        "--engines",
        nargs="*",
        default=["ethereal-chess", "stockfish"],
        help="for the shipped model",
    )
    parser.add_argument("--glaurung", default="glaurung", help="for the models trained here")
    parser.add_argument("--halogen", help="a build of its TD-Leaf trainer, to race")
    parser.add_argument("--clock", default="2+0.02")
    parser.add_argument("--games", type=int, default=200, help="for each model")
    parser.add_argument("--book", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/strength"))
    options = parser.parse_args()
    if options.halogen:
        print(race_halogen(options.halogen), flush=True)
    for minutes in options.minutes:
        scores = []
        for seed in options.seeds:
            folder = options.out / f"{minutes:g}-minutes-seed-{seed}"
            if (folder / "config.toml").exists():
                run = tdleaf.resume(folder)
            else:
                run = tdleaf.train(minutes=minutes, seed=seed, out=folder)
            scores.append(play(folder.name, run.folder, options.glaurung, options, seed))
        print(
            "{:g} minutes, over the seeds: {:.1%} ± {:.1%}".format(
                minutes, *mean_over_seeds(scores)
            )
        )
    for engine in options.engines:
        play("the shipped model", SHIPPED, engine, options, 0)


if __name__ == "__main__":
    main()
