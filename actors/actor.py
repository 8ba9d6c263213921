"""An actor: given weights and a batch to play, it returns the games."""

import time

import numpy as np

from tdleaf.actors.openings import open_game, openings_of
from tdleaf.actors.selfplay import play_batch
from tdleaf.actors.sparring import Sparring
from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
from tdleaf.arena.game_loop import GameRecord
from tdleaf.arena.ladder.games import rating_games
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee
from tdleaf.arena.transcripts import transcript_of
from tdleaf.games.interface import Game
from tdleaf.games.trajectory import EPISODE, Trajectories
from tdleaf.jit.cache import compile_lock
from tdleaf.models.interface import Model
from tdleaf.rating.adaptive import EvalResult, Meeting
from tdleaf.search.limits import Limit


class SearchingActor:
    """Holds memory and outside engines for reuse, and nothing that changes a self-play game."""

    def __init__(self, game: Game) -> None:
        self._engine, baseline = game.engine, game.baseline()
        self._player = ModelPlayer(PlayerSpec("learner", Limit(depth=1), baseline), baseline)
        self._referee = Referee(game.engine)
        self._rating_games = rating_games(game)
        self._sparring = Sparring(self._referee)

    def rollout(self, batch: RolloutSpec, model: Model) -> Rollout:
        # An outside engine thinks in a process of its own, while this one waits.
        clock = time.monotonic if batch.opponents else time.thread_time
        started = clock()
        prepare(self._player, self._referee.record, batch, model)
        openings, kept = openings_of(self._engine, batch), None
        if batch.opponents or batch.keeps_moves or batch.tree_nodes:
            each, transcripts = zip(
                *(self._one_game(batch, one) for one in openings[:, None]), strict=True
            )
            games = Trajectories.join(each)
            kept = Trajectories.join(transcripts) if batch.keeps_moves else None
        else:
            games = self._self_play(batch, openings)
        return Rollout(games, clock() - started, self._sparring.take_faults(), kept)

    def evaluate(self, spec: EvalSpec, model: Model) -> EvalResult:
        return self._rating_games.meet(PlayerSpec("model", spec.limit, model), spec.meeting)

    def close(self) -> None:
        self._sparring.close()

    def _one_game(self, batch: RolloutSpec, one: np.ndarray) -> tuple[Trajectories, Trajectories]:
        """For the learner, and as a transcript. `one` holds its opening."""
        engine, record, opening = self._engine, self._referee.record, one[0]
        engine.bound(open_game)(record, opening)
        random_moves, number = record.moves[: record.plies].copy(), int(opening["number"])
        if batch.opponents:
            game = self._sparring.play(self._player, batch, opening)
        else:
            game = Trajectories.join([self._self_play(batch, one)])  # a copy frees the room
        return game, transcript_of(engine, record, opening["start"], random_moves, number)

    def _self_play(self, batch: RolloutSpec, openings: np.ndarray) -> Trajectories:
        most_plies, play = batch.play.max_plies, self._engine.bound(play_batch)
        steps = np.empty(len(openings) * most_plies * max(batch.tree_nodes, 1), self._engine.step)
        games = Trajectories(steps, np.zeros(len(openings), EPISODE))
        search, record = self._player.search, self._referee.record
        filled = play(search, record, openings, most_plies, batch.play.decided_score, games)
        return Trajectories(steps[:filled], games.episodes)


def prepare(player: ModelPlayer, record: GameRecord, batch: RolloutSpec, model: Model) -> None:
    player.configure(PlayerSpec("learner", batch.limit, model))
    search = player.searcher.state
    search.selective, search.quiescent = batch.selective, batch.quiescence
    search.only_quiet, search.sample.capacity = batch.only_quiet, batch.tree_nodes
    record.records_roots = batch.records_roots


def ready_actor(game: Game) -> SearchingActor:
    """An actor whose compiled code is all loaded, so that its first batch takes no longer."""
    with compile_lock(), game.blamed():
        actor, model, limit = SearchingActor(game), game.baseline(), Limit(depth=1)
        actor.rollout(RolloutSpec(0, 0, games=1, limit=limit, keeps_moves=True), model)
        actor.evaluate(EvalSpec(Meeting("random", 0, 1), limit), model)
    return actor
