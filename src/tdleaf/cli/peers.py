"""Other programs' speeds, as they count them."""

import itertools
import re
import subprocess
import tempfile
from pathlib import Path
from time import monotonic

import chess

from tdleaf.errors import InputError

# What Halogen's TD-Leaf trainer does for each position, in our settings. It rates nothing.
HALOGENS_WORK = {
    "model.width": 512,
    "model.attack_width": 0,
    "search.nodes": 500,
    "search.depth": 100,
    "replay.batches": 0,
    "optimiser.games": 128,
    "yardstick.checks": 0,
}
_REPORT = re.compile(r"D: 0 .* N: (\d+)")  # the positions since its last one, ten seconds before


def stockfish_nodes_per_second(program: str) -> float:
    said = subprocess.run(
        [program, "bench"], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    ).stderr
    if not (speed := re.search(r"Nodes/second\s*: (\d+)", said)):
        raise InputError(f"{program}: its `bench` gave no speed. Is it Stockfish?")
    return float(speed[1])


def halogen_positions_per_second(program: str, reports: int) -> float:
    """From random weights. The clock starts at its first report, so its start-up is left out."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "book").write_text(f"{chess.STARTING_FEN}\n")
        command = [program, "learn", "none", "0", "<empty>", "book"]
        with subprocess.Popen(
            command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace"
        ) as trainer:
            try:
                found = filter(None, map(_REPORT.match, trainer.stdout or ()))
                seen = [(monotonic(), int(at[1])) for at in itertools.islice(found, reports)]
            finally:
                trainer.kill()
    if len(seen) < reports:
        raise InputError(f"{program}: it did not go on training. Is it Halogen's TD-Leaf trainer?")
    return sum(positions for _, positions in seen[1:]) / (seen[-1][0] - seen[0][0])
