"""Games against outside engines. The learner gets its own leaves and the results, nothing more."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence

import chess
import numpy as np

from tdleaf.actors.selfplay import open_game, summarise
from tdleaf.arena.players.builtin import BasePlayer
from tdleaf.arena.players.spec import player_spec
from tdleaf.arena.referee import Referee
from tdleaf.config.schema import PlaySettings
from tdleaf.errors import TdleafError
from tdleaf.games.chess.rules.notation import to_chess_move
from tdleaf.games.chess.rules.state import GameState
from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.search.limits import Limit
from tdleaf.uci.client import UciPlayer
from tdleaf.uci.limit_probe import LimitProbe

_MOST_FAULTS_IN_A_ROW = 3
# For an opponent that ignores nodes.
_BRANCHING, _NODES_PER_SECOND = 3, 1e6


def limit_of(kind: str, nodes: int) -> Limit:
    """A limit of this kind that is worth about so many nodes."""
    if kind == "depth":
        return Limit(depth=max(int(math.log(nodes, _BRANCHING)), 1))
    return Limit(seconds=nodes / _NODES_PER_SECOND) if kind == "seconds" else Limit(nodes=nodes)


class Sparring:
    def __init__(self, referee: Referee, start: GameState) -> None:
        self._referee, self._start = referee, start
        self._engines: dict[str, BasePlayer] = {}
        self._obeyed: dict[str, str] = {}  # the kind of limit, for each engine
        self._faults_in_a_row = Counter[str]()

    def opponents(self, names: Sequence[str], nodes: int) -> list[BasePlayer]:
        for name in names:
            if name not in self._obeyed:
                self._engines[name] = engine = UciPlayer(player_spec(name, Limit()))
                self._obeyed[name] = LimitProbe(engine).first_obeyed() or "nodes"
            limit = limit_of(self._obeyed[name], nodes)
            self._engines[name].spec = dataclasses.replace(self._engines[name].spec, limit=limit)
        return [self._engines[name] for name in names]

    def play(
        self,
        learner: BasePlayer,
        opponents: Sequence[BasePlayer],
        seed: int,
        numbers: range,
        play: PlaySettings,
    ) -> tuple[Trajectories, tuple[str, ...]]:
        """A game that an opponent forfeits is truncated, not won. The faults are returned too."""
        record, games, faults = self._referee.record, [], []
        for number in numbers:
            opponent = opponents[number // 4 % len(opponents)]
            is_white = number // 2 % 2 == 0  # `number % 2` decides who moves first
            opening = self._opening(seed, number, play.opening_plies)
            players = (learner, opponent) if is_white else (opponent, learner)
            outcome = self._referee.play(*players, opening, play.max_plies)

            steps = record.steps[int(opening.turn != is_white) : record.plies : 2].copy()
            episodes = np.zeros(1, EPISODE)
            summarise(record, steps, episodes[0])
            games.append(Trajectories(steps, episodes))

            name = opponent.spec.name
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
        record, board = self._referee.record, chess.Board()
        open_game(record, self._start, seed, number, plies)
        for move in record.moves[: record.plies]:
            board.push(to_chess_move(move))
        return board
