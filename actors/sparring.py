"""Games against outside engines. The learner gets its own leaves and the results, nothing more."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence

import chess
import numpy as np

from actors.selfplay import open_game, summarise
from actors.settings import PlaySettings
from arena.contestants import contestant
from arena.games import Referee
from arena.limits import Limit
from arena.obedience import Obedience
from arena.outside import OutsidePlayer
from arena.players import Player
from engine.errors import TdleafError
from engine.game import Game
from engine.notation import to_chess_move
from engine.pieces import WHITE
from engine.settings import MAX_NODES
from engine.trajectory import EPISODE, Trajectories

_MOST_FAULTS_IN_A_ROW = 3
_NODES_PER_WIN = 1.03  # the factor by which a win raises the opponents' limit, and a loss lowers it
# For an opponent that ignores nodes.
_BRANCHING, _NODES_PER_SECOND = 3, 1e6


def own_score(games: Trajectories) -> float:
    """The learner's score in sparring games, where every step is its own."""
    lengths = games.episodes["length"]
    has_moved = lengths > 0
    movers = games.steps["mover"][(np.cumsum(lengths) - lengths)[has_moved]]
    results = games.episodes["result"][has_moved] * np.where(movers == WHITE, 1, -1)
    return float(0.5 + results.sum() / (2 * len(lengths)))


def next_node_limit(nodes: float, games: Trajectories) -> float:
    surplus_wins = (2 * own_score(games) - 1) * min(len(games.episodes), 32)
    return min(max(nodes * _NODES_PER_WIN**surplus_wins, 1), MAX_NODES)


def limit_of(kind: str, nodes: int) -> Limit:
    """A limit of this kind that is worth about so many nodes."""
    if kind == "depth":
        return Limit(depth=max(int(math.log(nodes, _BRANCHING)), 1))
    return Limit(seconds=nodes / _NODES_PER_SECOND) if kind == "seconds" else Limit(nodes=nodes)


class Sparring:
    def __init__(self, referee: Referee, start: Game) -> None:
        self._referee, self._start = referee, start
        self._engines: dict[str, Player] = {}
        self._obeyed: dict[str, str] = {}  # the kind of limit, for each engine
        self._faults_in_a_row = Counter[str]()

    def opponents(self, names: Sequence[str], nodes: int) -> list[Player]:
        for name in names:
            if name not in self._obeyed:
                self._engines[name] = engine = OutsidePlayer(contestant(name, Limit()))
                self._obeyed[name] = Obedience(engine).first_obeyed() or "nodes"
            limit = limit_of(self._obeyed[name], nodes)
            self._engines[name].who = dataclasses.replace(self._engines[name].who, limit=limit)
        return [self._engines[name] for name in names]

    def play(
        self,
        learner: Player,
        opponents: Sequence[Player],
        seed: int,
        numbers: range,
        play: PlaySettings,
    ) -> tuple[Trajectories, tuple[str, ...]]:
        """A game that an opponent forfeits is cut off, not won. The faults are returned too."""
        sheet, games, faults = self._referee.sheet, [], []
        for number in numbers:
            opponent = opponents[number // 4 % len(opponents)]
            is_white = number // 2 % 2 == 0  # `number % 2` decides who moves first
            opening = self._opening(seed, number, play.opening_plies)
            players = (learner, opponent) if is_white else (opponent, learner)
            outcome = self._referee.play(*players, opening, play.max_plies)

            steps = sheet.steps[int(opening.turn != is_white) : sheet.plies : 2].copy()
            episodes = np.zeros(1, EPISODE)
            summarise(sheet, len(steps), episodes[0])
            games.append(Trajectories(steps, episodes))

            name = opponent.who.name
            if outcome.forfeiter is None:
                self._faults_in_a_row[name] = 0
                continue
            faults.append(f"{name} {outcome.ending}")
            self._faults_in_a_row[name] += 1
            if self._faults_in_a_row[name] >= _MOST_FAULTS_IN_A_ROW:
                raise TdleafError(f"a sparring partner cannot finish a game: {faults[-1]}")
        return Trajectories.join(games), tuple(faults)

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()

    def _opening(self, seed: int, number: int, plies: int) -> chess.Board:
        sheet, board = self._referee.sheet, chess.Board()
        open_game(sheet, self._start, seed, number, plies)
        for move in sheet.moves[: sheet.plies]:
            board.push(to_chess_move(move))
        return board
