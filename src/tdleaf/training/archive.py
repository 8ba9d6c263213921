"""The games that a run keeps, in files that are named by the first game that they could hold.

A file ends at every checkpoint. So a resume drops the later files, and no game is kept twice.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tdleaf.config.schema import Config
from tdleaf.games.interface import load_game
from tdleaf.games.trajectory import Trajectories
from tdleaf.storage.files import replacing, write_text
from tdleaf.training.folder import KEPT_GAMES, numbered_file, numbered_files

_MOST_PLIES = 500_000  # of a file, which takes 100 MB of memory to write


class Archive:
    def __init__(self, folder: Path, config: Config, first_game: int) -> None:
        self._folder, self._config = folder, config
        self._first_game = self._next_game = first_game
        self._waiting: list[Trajectories] = []
        self._writer = ThreadPoolExecutor(1, "games")
        self._writing = self._writer.submit(self._drop_from, first_game)

    def add(self, transcripts: Trajectories | None) -> None:
        if not (transcripts and self._config.keep.formats):
            return
        numbers = transcripts.episodes["number"]
        self._waiting.append(transcripts.only(numbers % self._config.keep.every == 0))
        self._next_game = int(numbers[-1]) + 1
        if sum(len(part.steps) for part in self._waiting) >= _MOST_PLIES:
            self.flush()

    def flush(self) -> Future[None]:
        """Begin to write those that wait, once the last file is written."""
        self._writing.result()
        if any(len(part.episodes) for part in self._waiting):
            self._writing = self._writer.submit(self._write, self._waiting, self._first_game)
        self._waiting, self._first_game = [], self._next_game
        return self._writing

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, parts: list[Trajectories], first_game: int) -> None:
        transcripts, game = Trajectories.join(parts), load_game(self._config.game)
        for suffix, folder in self._folders():
            folder.mkdir(exist_ok=True)
            path = numbered_file(folder, first_game, suffix)
            if suffix == "pgn":
                write_text(path, game.text(transcripts, self._folder.name))
            else:
                write_parquet(game.table(transcripts, self._config), path)

    def _drop_from(self, first_game: int) -> None:
        for suffix, folder in self._folders():
            for path in numbered_files(folder, suffix):
                if int(path.stem) >= first_game:
                    path.unlink()

    def _folders(self) -> Iterator[tuple[str, Path]]:
        return ((name, self._folder / KEPT_GAMES[name]) for name in {*self._config.keep.formats})


def write_parquet(table: Any, path: Path) -> None:
    import pyarrow.parquet

    with replacing(path) as partial:
        repeating = [name for name in table.column_names if name not in ("position", "leaf")]
        pyarrow.parquet.write_table(table, partial, compression="zstd", use_dictionary=repeating)
