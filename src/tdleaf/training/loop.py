"""The training loop: actors play rounds, the learner learns from them, and new weights go out."""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from tdleaf.actors.specs import Rollout
from tdleaf.cluster.jobs import ActorPool
from tdleaf.config.forecast import learner_threads
from tdleaf.errors import TdleafError
from tdleaf.games.interface import Costs, load_game
from tdleaf.learner.learner import Hyperparameters
from tdleaf.rating.scale import MEASURES
from tdleaf.training.folder import BOOK
from tdleaf.training.recorder import Learning, Recorder
from tdleaf.training.replanning import Replanner
from tdleaf.training.rounds import Round, Rounds
from tdleaf.training.run import Run
from tdleaf.training.sparring import next_node_limit
from tdleaf.training.start import start_from
from tdleaf.training.state import OnRound, Progress, Report
from tdleaf.training.strength_checks import StrengthChecks

_FIRST_CHECKPOINT_SECONDS = 3
_POLL_SECONDS = 0.2


class TrainingLoop:
    def __init__(
        self,
        run: Run,
        pool: ActorPool,
        stop: threading.Event,
        on_progress: Callable[[Progress], None],
        on_round: OnRound | None = None,
    ) -> None:
        self._config, self._stop, self._on_progress = run.config, stop, on_progress
        self._run, self._pool, self._on_round = run, pool, on_round
        start = start_from(run, run.machine(pool.expected_actors))
        self._state, self._learner = start.state, start.learner
        self._model = self._learner.model()
        self._recorder = Recorder(run, start.state, pool)
        self._checks = StrengthChecks(run, pool, start.state, self._recorder.events)
        self._measure = MEASURES[load_game(run.config.game).scale().measure]
        self._replanner = Replanner(run, start.state)
        self._threads = run.config.learner.threads or 1
        self._next_checkpoint = start.state.seconds + min(
            _FIRST_CHECKPOINT_SECONDS, run.config.checkpoint.seconds
        )
        book = load_game(run.config.game).book(run.config, run.folder / BOOK)
        keeps_moves = bool(on_round or run.config.keep.formats)
        self._rounds = Rounds(run.config, pool, start.state, book, keeps_moves)
        self._is_learning = False  # if an error then comes, the weights are half updated
        self._playing, self._timed_until = start.playing, time.monotonic()

    def run(self) -> str:
        """Returns `finished`, or `stopped` if it was asked to stop first."""
        self._recorder.keep_later_model()
        if self._state.games == 0:
            self._save("running")
            self._recorder.wait_until_saved()
        with closing(self._checks), closing(self._learner), closing(self._recorder):
            try:
                self._rounds.load_code(self._model)
                self._timed_until = time.monotonic()
                self._follow_the_cluster()
                self._rounds.begin(self._playing, self._model)
                self._checks.begin(self._recorder.with_origin(self._model))
                for played_round, rollout in self._played_rounds():
                    self._learn(played_round, rollout)
                    self._rounds.start(self._model)
                    self._report(rollout)
            except TdleafError:
                if not self._is_learning:  # or else the last checkpoint stands
                    self._save("failed")
                raise
            finally:
                self._rounds.cancel()
            return self._finish()

    def _played_rounds(self) -> Iterator[tuple[Round, Rollout]]:
        while self._progress() < 1 and not self._stop.is_set():
            if self._rounds.in_play[0].wait(_POLL_SECONDS):
                yield self._rounds.take()
                self._keep_time()
                self._recorder.log_if_due(self._model)  # now, so that its rates cover whole rounds
            self._keep_records()
            self._follow_the_cluster()

    def _learn(self, played_round: Round, rollout: Rollout) -> None:
        config, state = self._config, self._state
        hyper, threads = Hyperparameters.at(config, played_round.progress), self._threads
        started = time.monotonic()
        self._is_learning = True
        error = self._learner.update(rollout.games, hyper, threads)
        self._model, self._is_learning = self._learner.model(), False
        costs = Costs(rollout.cpu_seconds, self._learner.cpu_seconds)
        self._threads = learner_threads(config, costs, self._run.machine(self._pool.live_actors))
        state.count(rollout.games, sum(costs))
        learning = Learning(
            hyper, config.optimiser.games, threads, error, time.monotonic() - started
        )
        self._recorder.note(played_round, rollout, learning)
        if config.sparring.opponents and config.sparring.follow:
            state.opponent_nodes = next_node_limit(state.opponent_nodes, rollout.games)

    def _report(self, rollout: Rollout) -> None:
        if self._on_round:
            metrics, ratings = self._recorder.round_metrics(), self._checks.ratings
            if ratings:
                metrics |= load_game(self._config.game).scale().figures(ratings[max(ratings)])
            log = functools.partial(self._recorder.events.metrics, self._state.games)
            model = self._recorder.with_origin(self._model)
            self._on_round(Report(self._config, rollout, model, metrics, log, self._stop.set))

    def _keep_time(self) -> None:
        before, self._timed_until = self._timed_until, time.monotonic()
        if self._pool.live_actors:  # waiting for a cluster's nodes spends none of the budget
            self._state.seconds += self._timed_until - before

    def _keep_records(self) -> None:
        self._keep_time()
        state = self._state
        if self._checks.is_due(self._progress()):
            self._checks.start(self._recorder.with_origin(self._model), self._progress())
        self._checks.collect()
        is_due = state.seconds >= self._next_checkpoint and not self._learner.dead_rounds
        if self._recorder.has_saved() and is_due:
            self._save("running")
            self._next_checkpoint = state.seconds + self._config.checkpoint.seconds
        rate, ratings = self._recorder.games_per_second, self._checks.ratings
        latest = ratings[max(ratings)] if ratings else None
        done, measure = min(self._progress(), 1), self._measure
        self._on_progress(Progress(done, state.games, state.seconds, rate, latest, measure))

    def _follow_the_cluster(self) -> None:
        if self._progress() < 1 and (plan := self._replanner.new_plan(self._pool.live_actors)):
            self._config = self._rounds.config = self._learner.config = plan

    def _finish(self) -> str:
        self._recorder.log_window(self._model)
        is_finished = self._progress() >= 1
        if is_finished:
            self._learner.check_alive()
            self._checks.end()
            if is_finished := self._wait_for_checks():
                self._checks.start_final(self._recorder.with_origin(self._model))
            self._recorder.save_samples(self._model)
        status = "finished" if self._wait_for_checks() and is_finished else "stopped"
        self._save(status)
        return status

    def _wait_for_checks(self) -> bool:
        """False if the run is asked to stop first."""
        while not self._checks.collect(0 if self._stop.is_set() else _POLL_SECONDS):
            if self._stop.is_set():
                return False
        return True

    def _save(self, status: str) -> None:
        playing = self._rounds.earlier_models() or [self._model]
        self._recorder.save(self._model, self._learner, playing, self._checks.ratings, status)

    def _progress(self) -> float:
        return self._config.progress(self._state.games, self._state.seconds)
