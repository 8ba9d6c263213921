"""Race TDL2048+ at learning 2048. Each trainer gets half of the cores, for the same minutes.

python benchmarks/referees/twenty48.py PATH/TO/2048 [--minutes 20] [--seed 1] [--out FOLDER]
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tdleaf.training.folder import read_summary

ITS_SETTINGS = "-n 4x6patt -a 1.0 coherence -l 0.5"
BLOCK_GAMES, LAST_BLOCKS = 1000, 3  # it reports the mean score of each block as it learns


def on(cores: list[int]) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--settings", default=ITS_SETTINGS, help="for TDL2048+")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--out", type=Path, default=Path("runs/race-2048"))
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    half = len(cores) // 2
    theirs = [*on(cores[half : 2 * half]), "timeout", f"{options.minutes}m", options.program]
    theirs += [*shlex.split(options.settings), "-t", "1000000", "-s", options.seed, "-p", str(half)]
    ours = [*on(cores[:half]), sys.executable, "-m", "tdleaf", "train", "2048"]
    ours += ["--minutes", str(options.minutes), "--seed", options.seed, "--out", str(options.out)]
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(theirs, stdout=log):
            subprocess.run(ours, check=True)
        log.seek(0)
        blocks = [int(score) for score in re.findall(r"local: +avg=(\d+)", log.read())]
    summary, their_score = read_summary(options.out), statistics.fmean(blocks[-LAST_BLOCKS:])
    print(f"TDL2048+: {their_score:,.0f} after {len(blocks) * BLOCK_GAMES:,} games")
    print(f"tdleaf: {summary['score']:,.0f} after {summary['games']:,} games")
    print(f"ratio: {summary['score'] / their_score:.2f}")


if __name__ == "__main__":
    main()
