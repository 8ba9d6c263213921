"""What actors are asked to do, and what they answer. Nothing here knows a game."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tdleaf.config.schedules import value_at
from tdleaf.config.schema import Config, PlaySettings
from tdleaf.games.trajectory import Trajectories
from tdleaf.rating.adaptive import Meeting
from tdleaf.search.limits import Limit


@dataclass(frozen=True)
class RolloutSpec:
    """With the weights, this decides every move of some self-play games."""

    seed: int
    first_game: int
    games: int
    limit: Limit
    play: PlaySettings = field(default_factory=PlaySettings)
    selective: bool = True
    quiescence: bool = True
    records_roots: bool = False  # for plain TD and RootStrap, in place of the leaves
    tree_nodes: int = 0  # of each search, for TreeStrap, in place of its leaf
    only_quiet: bool = False
    opponents: tuple[str, ...] = ()
    opponent_nodes: int = 1
    starts: np.ndarray | None = None  # each game's position from the book
    keeps_moves: bool = False

    @classmethod
    def of(cls, config: Config, progress: float, numbers: range, book: np.ndarray | None) -> Self:
        """These games, as the config has them played at that point of its budget."""
        search, td = config.search, config.td
        depth, nodes = value_at(search.depth, progress), value_at(search.nodes, progress)
        return cls(
            seed=config.seed,
            first_game=numbers.start,
            games=len(numbers),
            limit=Limit(depth=depth, nodes=nodes or None),
            play=config.play,
            selective=search.selective,
            quiescence=search.quiescence,
            records_roots=td.rule in ("td", "rootstrap"),
            tree_nodes=td.tree_nodes if td.rule == "treestrap" else 0,
            only_quiet=td.only_quiet and td.learns_scores,
            opponents=tuple(config.sparring.opponents),
            starts=None if book is None else book[np.array(numbers) % len(book)],
        )

    def cut(self, parts: int) -> list[Self]:
        """How it is cut changes no game."""
        cuts = [self.games * part // parts for part in range(parts + 1)]
        return [
            replace(
                self,
                first_game=self.first_game + first,
                games=end - first,
                starts=None if self.starts is None else self.starts[first:end],
            )
            for first, end in itertools.pairwise(cuts)
        ]


@dataclass(frozen=True)
class Rollout:
    games: Trajectories
    cpu_seconds: float
    faults: tuple[str, ...] = ()  # of sparring partners
    transcripts: Trajectories | None = None  # every move, in the game's own layout, if asked for

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        kept = [part.transcripts for part in parts if part.transcripts]
        return cls(
            Trajectories.join(part.games for part in parts),
            sum(part.cpu_seconds for part in parts),
            tuple(fault for part in parts for fault in part.faults),
            Trajectories.join(kept) if kept else None,
        )


@dataclass(frozen=True)
class EvalSpec:
    meeting: Meeting  # with a rung of the game's scale, or with its baseline
    limit: Limit  # of the model, and of the baseline
