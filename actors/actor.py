"""A chess actor: given weights and a batch to play, it returns the games."""

import time

import chess
import numpy as np

from tdleaf.actors.selfplay import play_batch
from tdleaf.actors.sparring import Sparring
from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
from tdleaf.arena.ladder.games import LadderGames
from tdleaf.arena.ladder.rungs import rung_player
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee
from tdleaf.games.chess.rules.notation import game_from_board
from tdleaf.games.chess.steps import STEP
from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.jit.cache import compile_lock
from tdleaf.models.interface import Model
from tdleaf.models.tables.architecture import material_model
from tdleaf.rating.adaptive import EvalResult, Meeting
from tdleaf.search.limits import Limit


class ChessActor:
    """Holds memory and outside engines for reuse, and nothing that changes a self-play game."""

    def __init__(self) -> None:
        self._player = ModelPlayer(PlayerSpec("learner", Limit(depth=1)), material_model())
        self._referee = Referee()
        self._start = game_from_board(chess.Board())
        self._ladder = LadderGames()
        self._sparring = Sparring(self._referee, self._start)

    def rollout(self, batch: RolloutSpec, model: Model) -> Rollout:
        # An outside engine thinks in a process of its own, while this one waits.
        clock = time.monotonic if batch.opponents else time.thread_time
        started = clock()
        self._player.configure(PlayerSpec("learner", batch.limit, model))
        search, record = self._player.searcher.state, self._referee.record
        search.selective, search.quiescent = batch.selective, batch.quiescence
        record.records_roots = batch.records_roots
        faults: tuple[str, ...] = ()
        if batch.opponents:
            numbers = range(batch.first_game, batch.first_game + batch.games)
            opponents = self._sparring.opponents(batch.opponents, batch.opponent_nodes)
            games, faults = self._sparring.play(
                self._player, opponents, batch.seed, numbers, batch.play
            )
        else:
            games = self._self_play(batch)
        return Rollout(games, clock() - started, faults)

    def evaluate(self, spec: EvalSpec, model: Model) -> EvalResult:
        (name, first, pairs), limit = spec.meeting, Limit(nodes=spec.nodes)
        is_baseline = name == "material"
        opponent = PlayerSpec(name, limit, material_model()) if is_baseline else rung_player(name)
        return self._ladder.play(PlayerSpec("model", limit, model), opponent, first, pairs)

    def close(self) -> None:
        self._sparring.close()

    def _self_play(self, batch: RolloutSpec) -> Trajectories:
        steps = np.empty(batch.games * batch.play.max_plies, STEP)
        games = Trajectories(steps, np.zeros(batch.games, EPISODE))
        filled = play_batch(
            self._player.searcher.state,
            self._referee.record,
            self._start,
            batch.seed,
            batch.first_game,
            batch.play.opening_plies,
            batch.play.max_plies,
            games,
        )
        return Trajectories(steps[:filled], games.episodes)


def ready_actor() -> ChessActor:
    """An actor whose compiled code is all loaded, so that its first batch takes no longer."""
    with compile_lock():
        actor, model = ChessActor(), material_model()
        actor.rollout(RolloutSpec(seed=0, first_game=0, games=1, limit=Limit(depth=1)), model)
        actor.evaluate(EvalSpec(Meeting("material", 0, 1), nodes=1), model)
    return actor
