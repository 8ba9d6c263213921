"""The learner: games in, weights out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tdleaf.config.schema import Config
from tdleaf.errors import TdleafError
from tdleaf.games.trajectory import Trajectories
from tdleaf.learner.gradients import TdGradient
from tdleaf.learner.optimisers import Adam, Sgd
from tdleaf.learner.replay import Replay
from tdleaf.learner.targets import Rule, rule_for
from tdleaf.models.interface import Model, Tensors
from tdleaf.models.parameters import dequantise, quantise, zeros

_MOST_AT_LIMIT = 0.2  # the share of weights that may sit at their integer limits
_MOST_DEAD_ROUNDS = 25  # a net can come back to life, but seldom after so long


class DivergedError(TdleafError):
    def __str__(self) -> str:
        advice = "The last good checkpoint is kept. Lower optimiser.rate."
        return f"training diverged: {self.args[0]}. {advice}"


@dataclass(frozen=True)
class Hyperparameters:
    """The scheduled settings, as they stand for one round."""

    lam: float
    rate: float
    replays: int


class Learner:
    def __init__(self, model: Model, config: Config, step_dtype: np.dtype) -> None:
        self._architecture = architecture = model.architecture
        self._specs, self._config = architecture.tensors, config
        self.weights, self._average = dequantise(model), dequantise(model)
        self._gradient = zeros(architecture)
        value_function = architecture.value_function(config.td.pawn)
        self._td = TdGradient(value_function, self.weights, self._gradient)
        is_adam = config.optimiser.kind == "adam"
        self._optimiser = Adam(architecture.factors()) if is_adam else Sgd()
        self._replay = Replay(step_dtype, config.replay.positions, config.replay.recency)
        self._steps = np.zeros((), np.int64)
        self.dead_rounds = 0  # in a row, after which the value ignored the position

    def update(self, games: Trajectories, hyper: Hyperparameters) -> float:
        """Learn from new games, and from stored ones. Returns the new ones' RMS error before."""
        config, td = self._config, self._td
        rule = rule_for(config.td, hyper.lam, has_both_sides=not config.sparring.opponents)
        rng = np.random.default_rng([config.seed, int(self._steps)])
        self._replay.add(games)
        td.make_room(games.episodes)
        # At λ = 0, G - J is the δ of the backward view.
        measured = rule._replace(lam=0.0) if config.td.view == "backward" else rule
        squared_error = td.squared_error(measured, games)
        for batch in games.split(config.optimiser.games):
            self._decay_weights(hyper.rate * config.optimiser.decay * (1 + hyper.replays))
            self._step(batch, rule, hyper.rate)
            for _ in range(hyper.replays):
                self._step(self._replay.sample(len(batch.episodes), rng), rule, hyper.rate)
            self._clip_weights()
            self._update_average(1 + hyper.replays)
        self.dead_rounds = self.dead_rounds + 1 if hyper.rate and td.is_dead(rule, games) else 0
        self._check_health(squared_error)
        return math.sqrt(squared_error / max(len(games.steps), 1))

    def model(self) -> Model:
        return quantise(self._average, self._architecture)

    def check_alive(self) -> None:
        if self.dead_rounds:
            raise DivergedError("all of the net's hidden units are dead")

    def state(self) -> Tensors:
        return self._arrays() | self._replay.state()

    def restore(self, state: Tensors, are_sound: Callable[[np.ndarray], bool]) -> None:
        for name, array in self._arrays().items():
            array[...] = state[name]
        self._replay.restore(state, are_sound)
        self._td.make_room(self._replay.episodes)

    def _step(self, games: Trajectories, rule: Rule, rate: float) -> None:
        self._steps += 1
        if self._config.td.view == "backward":
            self._td.follow_traces(rule, games, rate, self.weights.flat)
            return
        self._td.compute(rule, games)
        self._optimiser.step(self.weights, self._gradient, rate, len(games.steps), int(self._steps))

    def _decay_weights(self, decay: float) -> None:
        for name, tensor in self.weights.tensors.items():
            if self._specs[name].decays:
                tensor *= np.float32(math.exp(-decay))

    def _clip_weights(self) -> None:
        for name, tensor in self.weights.tensors.items():
            limit = self._specs[name].limit / self._specs[name].scale
            np.clip(tensor, -limit, limit, out=tensor)

    def _update_average(self, steps: int) -> None:
        # Early on the average is short, so that it does not hold on to the starting weights.
        early = int(self._steps) / (int(self._steps) + 10)
        average = self._average.flat
        average -= self.weights.flat
        average *= min(self._config.optimiser.average, early) ** steps
        average += self.weights.flat

    def _check_health(self, squared_error: float) -> None:
        if not math.isfinite(squared_error + self._average.flat.sum()):
            raise DivergedError("some weights are not numbers")
        for name, spec in self._specs.items():
            at_limit = np.abs(self.weights.tensors[name]) >= np.float32(spec.limit / spec.scale)
            share = np.count_nonzero(at_limit) / spec.size
            if share > _MOST_AT_LIMIT and not spec.may_saturate:
                raise DivergedError(f"{share:.0%} of its {name} are at their limit")
        if self.dead_rounds >= _MOST_DEAD_ROUNDS:
            self.check_alive()

    def _arrays(self) -> Tensors:
        own = {"weights": self.weights.flat, "average": self._average.flat, "steps": self._steps}
        return own | self._optimiser.state()
