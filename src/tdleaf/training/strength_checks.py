"""Measuring a run as it goes, against `material` and a ladder of its own snapshots."""

from concurrent.futures import Future, wait
from dataclasses import dataclass

from tdleaf.actors.specs import EvalResult, EvalSpec
from tdleaf.arena.statistics.pentanomial import elo_of, mean_score
from tdleaf.cluster.jobs import ActorPool
from tdleaf.config.schema import Config
from tdleaf.games.interface import load_game
from tdleaf.models.interface import Model
from tdleaf.training.state import RunState

_OUTGROWN = 0.7  # a snapshot that is beaten by this much gives way to the model that beat it
_MOST_PAIRS = 200
_MOST_SECONDS = 2.0  # of one contest, so that it holds up no round for long


@dataclass(frozen=True)
class _Check:
    games: int
    model: Model
    contests: dict[str, Future[EvalResult]]


class StrengthChecks:
    def __init__(
        self, config: Config, pool: ActorPool, state: RunState, snapshot: Model | None
    ) -> None:
        self._config, self._pool, self._state = config, pool, state
        self.snapshot = snapshot
        self._open: list[_Check] = []
        state.checks = self._checks_due(config.progress(state.games, state.seconds))

    def is_due(self, progress: float) -> bool:
        return self._checks_due(progress) > self._state.checks

    def start(self, model: Model, progress: float) -> None:
        state = self._state
        seconds = self._config.yardstick.share * (state.cpu_seconds - state.checked_cpu_seconds)
        state.checks, state.checked_cpu_seconds = self._checks_due(progress), state.cpu_seconds
        self.check(state.games, model, seconds)

    def check(self, games: int, model: Model, cpu_seconds: float = _MOST_SECONDS / 10) -> None:
        state, opponents = self._state, {"material": load_game().baseline()}
        if self.snapshot and self.snapshot.sha256 != model.sha256:
            opponents[f"snapshot_{state.snapshots}"] = self.snapshot
        seconds = min(cpu_seconds / len(opponents), _MOST_SECONDS)
        contest = EvalSpec(state.checks, self._config.yardstick.nodes, _MOST_PAIRS, seconds)
        weights = self._pool.broadcast(model)
        contests = {
            name: self._pool.submit("evaluate", contest, weights, self._pool.broadcast(opponent))
            for name, opponent in opponents.items()
        }
        self._open.append(_Check(games, model, contests))
        if self.snapshot is None:
            self.snapshot, state.snapshots = model, 1

    def wait(self, seconds: float) -> bool:
        jobs = [job for check in self._open for job in check.contests.values()]
        return not wait(jobs, seconds).not_done

    def results(self) -> list[tuple[int, dict[str, float]]]:
        """The metrics of the checks that have ended, each with the games played at its start."""
        ended = []
        while self._open and all(job.done() for job in self._open[0].contests.values()):
            check = self._open.pop(0)
            ended.append((check.games, self._score(check)))
        return ended

    def _score(self, check: _Check) -> dict[str, float]:
        state, metrics = self._state, dict[str, float]()
        state.win_rates = {}
        for name, job in check.contests.items():
            pairs = job.result().pairs
            games, score = 2 * sum(pairs), mean_score(pairs)
            elo = elo_of((score * games + 0.5) / (games + 1))  # one more draw keeps it finite
            state.win_rates[name] = score
            state.yardstick_cpu_seconds += job.result().cpu_seconds
            metrics |= {
                f"win_rate/{name}": score,
                f"elo/{name}": elo,
                f"yardstick_games/{name}": games,
            }
            if name == f"snapshot_{state.snapshots}":
                metrics["elo/ladder"] = state.snapshot_elo + elo
                if score >= _OUTGROWN:
                    self.snapshot, state.snapshot_elo = check.model, state.snapshot_elo + elo
                    state.snapshots += 1
        return metrics

    def _checks_due(self, progress: float) -> int:
        return int(min(progress, 1) * self._config.yardstick.checks + 1e-9)
