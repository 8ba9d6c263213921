"""A chess actor: given weights and a batch to play, it returns the games."""

import time

import numpy as np

from tdleaf.actors.openings import open_game, openings_of
from tdleaf.actors.selfplay import play_batch
from tdleaf.actors.sparring import Sparring
from tdleaf.actors.specs import EvalSpec, Rollout, RolloutSpec
from tdleaf.arena.game_loop import GameRecord
from tdleaf.arena.ladder.games import LadderGames
from tdleaf.arena.ladder.rungs import rung_player
from tdleaf.arena.players.builtin import ModelPlayer
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee
from tdleaf.arena.transcripts import transcript_of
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
        self._ladder = LadderGames()
        self._sparring = Sparring(self._referee)

    def rollout(self, batch: RolloutSpec, model: Model) -> Rollout:
        # An outside engine thinks in a process of its own, while this one waits.
        clock = time.monotonic if batch.opponents else time.thread_time
        started = clock()
        prepare(self._player, self._referee.record, batch, model)
        openings, kept = openings_of(batch), None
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
        (name, first, pairs), limit = spec.meeting, Limit(nodes=spec.nodes)
        is_baseline = name == "material"
        opponent = PlayerSpec(name, limit, material_model()) if is_baseline else rung_player(name)
        return self._ladder.play(PlayerSpec("model", limit, model), opponent, first, pairs)

    def close(self) -> None:
        self._sparring.close()

    def _one_game(self, batch: RolloutSpec, one: np.ndarray) -> tuple[Trajectories, Trajectories]:
        """For the learner, and as a transcript. `one` holds its opening."""
        record, opening = self._referee.record, one[0]
        open_game(record, opening)
        random_moves = record.moves[: record.plies].copy()
        if batch.opponents:
            game = self._sparring.play(self._player, batch, opening)
        else:
            steps, episodes = self._self_play(batch, one)
            game = Trajectories(steps.view(np.uint8).copy().view(STEP), episodes)  # frees the room
        return game, transcript_of(record, opening["start"], random_moves, int(opening["number"]))

    def _self_play(self, batch: RolloutSpec, openings: np.ndarray) -> Trajectories:
        steps = np.empty(len(openings) * batch.play.max_plies * max(batch.tree_nodes, 1), STEP)
        games, search = Trajectories(steps, np.zeros(len(openings), EPISODE)), self._player.search
        filled = play_batch(search, self._referee.record, openings, batch.play.max_plies, games)
        return Trajectories(steps[:filled], games.episodes)


def prepare(player: ModelPlayer, record: GameRecord, batch: RolloutSpec, model: Model) -> None:
    player.configure(PlayerSpec("learner", batch.limit, model))
    search = player.searcher.state
    search.selective, search.quiescent = batch.selective, batch.quiescence
    search.only_quiet, search.sample.capacity = batch.only_quiet, batch.tree_nodes
    record.records_roots = batch.records_roots


def ready_actor() -> ChessActor:
    """An actor whose compiled code is all loaded, so that its first batch takes no longer."""
    with compile_lock():
        actor, model = ChessActor(), material_model()
        actor.rollout(RolloutSpec(0, 0, games=1, limit=Limit(depth=1), keeps_moves=True), model)
        actor.evaluate(EvalSpec(Meeting("material", 0, 1), nodes=1), model)
    return actor
