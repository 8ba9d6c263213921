"""What a match is to be. Making one checks it, and starts nothing."""

from dataclasses import dataclass
from pathlib import Path

from arena.contestants import Contestant
from arena.stats import Sprt
from engine.errors import InputError

MAX_GAMES = 10**7
MAX_THREADS = 256


@dataclass(frozen=True)
class Match:
    a: Contestant
    b: Contestant
    games: int  # rounded up to whole pairs
    book: Path | None = None
    seed: int = 0
    sprt: Sprt | None = None
    pgn: Path | None = None  # games are added to its end
    threads: int | None = None

    def __post_init__(self) -> None:
        ranges = {"games": (1, MAX_GAMES), "seed": (0, 2**63 - 1), "threads": (1, MAX_THREADS)}
        for name, (least, most) in ranges.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise InputError(f"{name} = {value}: should be from {least} to {most:,}")
        if self.pgn and self.book and self.pgn.resolve() == self.book.resolve():
            raise InputError(f"{self.pgn}: the games would be written into the book")

    @property
    def pair_count(self) -> int:
        return (self.games + 1) // 2

    @property
    def identity(self) -> str:
        book = self.book and (self.book.resolve(), self.book.stat().st_mtime_ns)
        pgn = self.pgn and self.pgn.resolve()
        return repr((self.a.identity, self.b.identity, self.games, book, self.seed, self.sprt, pgn))
