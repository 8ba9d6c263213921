"""An actor: given weights and a batch to play, it returns the games."""

import time
from dataclasses import dataclass, field

import chess
import numpy as np

from actors.selfplay import play_batch
from actors.settings import PlaySettings
from actors.sparring import Sparring
from arena.contestants import Contestant
from arena.games import Referee
from arena.limits import Limit
from arena.players import ModelPlayer
from engine.model import Model, material_model
from engine.notation import game_from_board
from engine.trajectory import EPISODE, STEP, Trajectories


@dataclass(frozen=True)
class Batch:
    """With the weights, this decides every move of some self-play games."""

    seed: int
    first_game: int
    games: int
    limit: Limit
    play: PlaySettings = field(default_factory=PlaySettings)
    selective: bool = True
    quiescence: bool = True
    notes_roots: bool = False  # for plain TD, in place of the leaves
    opponents: tuple[str, ...] = ()
    opponent_nodes: int = 1


@dataclass(frozen=True)
class Played:
    games: Trajectories
    cpu_seconds: float
    faults: tuple[str, ...] = ()  # of sparring partners


class Actor:
    """Holds memory and outside engines for reuse, and nothing that changes a self-play game."""

    def __init__(self) -> None:
        self._player = ModelPlayer(Contestant("learner", Limit(depth=1)), material_model())
        self._referee = Referee()
        self._start = game_from_board(chess.Board())
        self._sparring = Sparring(self._referee, self._start)

    def play(self, batch: Batch, model: Model) -> Played:
        # An outside engine thinks in a process of its own, while this one waits.
        clock = time.monotonic if batch.opponents else time.thread_time
        started = clock()
        self._player.become(Contestant("learner", batch.limit, model))
        search, sheet = self._player.searcher.state, self._referee.sheet
        search.selective, search.quiescent = batch.selective, batch.quiescence
        sheet.notes_roots = batch.notes_roots
        faults: tuple[str, ...] = ()
        if batch.opponents:
            numbers = range(batch.first_game, batch.first_game + batch.games)
            opponents = self._sparring.opponents(batch.opponents, batch.opponent_nodes)
            games, faults = self._sparring.play(
                self._player, opponents, batch.seed, numbers, batch.play
            )
        else:
            games = self._play_itself(batch)
        return Played(games, clock() - started, faults)

    def close(self) -> None:
        self._sparring.close()

    def _play_itself(self, batch: Batch) -> Trajectories:
        steps = np.empty(batch.games * batch.play.max_plies, STEP)
        games = Trajectories(steps, np.zeros(batch.games, EPISODE))
        filled = play_batch(
            self._player.searcher.state,
            self._referee.sheet,
            self._start,
            batch.seed,
            batch.first_game,
            batch.play.opening_plies,
            batch.play.max_plies,
            games,
        )
        return Trajectories(steps[:filled], games.episodes)
