"""Training games as data."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from tdleaf.games.interface import load_game
from tdleaf.workbench.outputs import free_path

if TYPE_CHECKING:
    import numpy as np
    import pandas
    import pyarrow

    from tdleaf.actors.specs import Rollout
    from tdleaf.config.schema import Config


class Games:
    """Some games, with all that a learner needs of them. Each form is made when it is asked for."""

    def __init__(self, rollout: Rollout, config: Config) -> None:
        assert rollout.transcripts
        self.trajectories, self.config = rollout.games, config
        self._transcripts = rollout.transcripts

    def __len__(self) -> int:
        return len(self.trajectories.episodes)

    def __repr__(self) -> str:
        return f"<{len(self):,} games, with {len(self._transcripts.steps):,} plies>"

    @property
    def results(self) -> np.ndarray:
        """For the first player: 1, 0 or -1. A game that was truncated has 0."""
        return self.trajectories.episodes["result"].astype(int)

    @property
    def scores(self) -> np.ndarray:
        """The sum of the first player's rewards in each game."""
        import numpy as np

        lengths = self._transcripts.episodes["length"]
        games = np.repeat(np.arange(len(self)), lengths)
        return np.bincount(games, self._transcripts.steps["step"]["reward"], len(self))

    @property
    def lengths(self) -> np.ndarray:
        """In plies, after the random opening."""
        return self.trajectories.episodes["plies"].astype(int)

    def to_pandas(self) -> pandas.DataFrame:
        """With a row for each ply."""
        return self._table().to_pandas()

    def to_parquet(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        from tdleaf.training.archive import write_parquet

        write_parquet(self._table(), free_path(path, force))

    def to_pgn(self, path: str | os.PathLike[str] | None = None, *, force: bool = False) -> str:
        """The text, which is also written to `path` if there is one."""
        from tdleaf.storage.files import write_text

        text = load_game(self.config.game).text(self._transcripts, "tdleaf")
        if path is not None:
            write_text(free_path(path, force), text)
        return text

    def _table(self) -> pyarrow.Table:
        return load_game(self.config.game).table(self._transcripts, self.config)
