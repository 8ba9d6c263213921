"""Games as a table: does a value of 0.5 really mean an average result of 0.5?

    python examples/analysis.py [RUN]

With no argument it plays 200 games of the shipped model. A run has games to read if it was trained
with `--set keep.formats=parquet`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tdleaf


def calibration(plies: pd.DataFrame) -> pd.DataFrame:
    """The mean result of the positions in each band of values."""
    plies = plies[plies.terminated & plies.value.notna()]  # random opening moves have no value
    bands = pd.cut(plies.value, np.linspace(-1, 1, 6), include_lowest=True)
    return plies.groupby(bands).agg(
        positions=("ply", "size"), value=("value", "mean"), result=("result", "mean")
    )


def surprises(plies: pd.DataFrame) -> pd.DataFrame:
    """The moves after which the value changed most: the largest TD errors."""
    plies = plies.assign(td_error=plies.groupby("game").value.shift(-1) - plies.value)
    largest = plies.td_error.abs().nlargest(5).index
    return plies.loc[largest, ["game", "ply", "position", "move", "td_error"]]


def main(run: str | None = None) -> None:
    if run:
        plies = pd.read_parquet(Path(run, "games"))
    else:
        plies = tdleaf.selfplay("shipped", games=200).to_pandas()
    print(f"{plies.game.nunique():,} games, {len(plies):,} plies\n")
    print(calibration(plies).round(2).to_string(), end="\n\n")
    print(surprises(plies).round(2).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
