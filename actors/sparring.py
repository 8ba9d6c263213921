"""Games against outside engines. The learner gets its own leaves and the results, nothing more."""

import dataclasses
import math
from collections import Counter

import numpy as np

from tdleaf.actors.openings import opening_board
from tdleaf.actors.selfplay import summarise
from tdleaf.actors.specs import RolloutSpec
from tdleaf.arena.players.builtin import BasePlayer
from tdleaf.arena.players.spec import in_one_game, player_spec
from tdleaf.arena.referee import Referee
from tdleaf.errors import TdleafError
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
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._engines: dict[str, BasePlayer] = {}
        self._obeyed: dict[str, str] = {}  # the kind of limit, for each engine
        self._faults, self._faults_in_a_row = list[str](), Counter[str]()

    def play(self, learner: BasePlayer, batch: RolloutSpec, opening: np.void) -> Trajectories:
        """One game. If the opponent forfeits it, it is truncated and not won."""
        engine, record, number = self._referee.engine, self._referee.record, int(opening["number"])
        name = batch.opponents[number // 4 % len(batch.opponents)]
        opponent = self._opponent(name, batch.opponent_nodes)
        is_white = number // 2 % 2 == 0  # `number % 2` decides who moves first
        board = opening_board(engine, record, opening)
        players = (learner, opponent) if is_white else (opponent, learner)
        outcome = self._referee.play(*players, board, batch.play.max_plies)
        self._note(name, "" if outcome.forfeiter is None else outcome.ending)

        steps = record.steps[int(board.turn != is_white) : record.plies : 2].copy()
        episodes = np.zeros(1, EPISODE)
        engine.bound(summarise)(record, steps, episodes[0])
        steps["reward"][-1:] = episodes["result"]  # the opponent may have made the last move
        return Trajectories(steps, episodes)

    def take_faults(self) -> tuple[str, ...]:
        """Those since the last call."""
        faults, self._faults = tuple(self._faults), []
        return faults

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()

    def _opponent(self, name: str, nodes: int) -> BasePlayer:
        if name not in self._obeyed:
            self._engines[name] = engine = UciPlayer(
                *in_one_game([player_spec(name, Limit())], self._referee.engine.name)
            )
            self._obeyed[name] = LimitProbe(engine).first_obeyed() or "nodes"
        limit = limit_of(self._obeyed[name], nodes)
        self._engines[name].spec = dataclasses.replace(self._engines[name].spec, limit=limit)
        return self._engines[name]

    def _note(self, name: str, fault: str) -> None:
        self._faults_in_a_row[name] = self._faults_in_a_row[name] + 1 if fault else 0
        if self._faults_in_a_row[name] >= _MOST_FAULTS_IN_A_ROW:
            raise TdleafError(f"a sparring partner cannot finish a game: {name} {fault}")
        if fault:
            self._faults.append(f"{name} {fault}")
