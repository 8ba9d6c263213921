"""What a match is to be. Making one checks it, and starts nothing."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.statistics.pentanomial import Sprt
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game

MAX_GAMES = 10**7
MAX_THREADS = 256


@dataclass(frozen=True)
class Match:
    a: PlayerSpec
    b: PlayerSpec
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
        game = load_game(self.a.game)
        if game.players == 1:
            raise InputError(f"{game.name} has one player. Compare its models with `tdleaf rate`.")
        if self.book and game.name != "chess":
            raise InputError(f"{self.book}: books are for chess, and this is {game.name}")
        with suppress(OSError):  # one of them is not there
            if self.pgn and self.book and self.pgn.samefile(self.book):
                raise InputError(f"{self.pgn}: the games would be written into the book")

    @property
    def pair_count(self) -> int:
        return (self.games + 1) // 2

    @property
    def as_given(self) -> object:
        files = [path and path.resolve() for path in (self.book, self.pgn)]
        return self.a.as_given, self.b.as_given, self.games, self.seed, self.sprt, files


def refuse_idle(flags: Mapping[str, object], reason: str) -> None:
    """None stands for a flag that was not given."""
    for name, value in flags.items():
        if value is not None:
            raise InputError(f"--{name} would do nothing: {reason}")
