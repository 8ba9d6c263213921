"""The learner: games in, weights out."""

import math
from dataclasses import dataclass

import numpy as np

from engine.errors import TdleafError
from engine.features import LAYOUT, set_layout
from engine.jit import aligned_zeros, new
from engine.model import Model, Tensors
from engine.trajectory import Trajectories
from learner.optimisers import Adam, Sgd
from learner.parameters import from_model, to_model, zeros
from learner.replay import Replay
from learner.settings import OptimiserSettings, ReplaySettings, TdSettings
from learner.td import Rule, add_gradient, follow_traces, rule_for

_MOST_AT_LIMIT = 0.2  # the share of weights that may sit at their integer limits
_LEAST_ACTIVE = 0.001  # the share of a net's activations that are not clipped; 0.1 or more is usual
_MOST_DEAD_ROUNDS = 25  # a net can come back to life, but seldom after so long


class DivergedError(TdleafError):
    def __str__(self) -> str:
        advice = "The last good checkpoint is kept. Lower optimiser.rate."
        return f"training diverged: {self.args[0]}. {advice}"


@dataclass(frozen=True)
class Lesson:
    """The scheduled settings, as they stand for one round."""

    lam: float
    rate: float
    replays: int


class Learner:
    def __init__(
        self,
        model: Model,
        td: TdSettings,
        optimiser: OptimiserSettings,
        replay: ReplaySettings,
        seed: int,
        has_both_sides: bool = True,
    ) -> None:
        self._shape, self._td, self._settings = model.shape, td, optimiser
        self._seed, self._has_both_sides = seed, has_both_sides
        self._layout = new(LAYOUT)
        set_layout(self._layout, model.shape)
        self.weights, self._average = from_model(model), from_model(model)
        self._gradient = zeros(model.shape)
        self._sums = np.empty((2, 0, model.shape.width), np.float32)
        self._optimiser = Adam(model.shape) if optimiser.kind == "adam" else Sgd()
        self._replay = Replay(replay.positions, replay.recency)
        self._steps = np.zeros((), np.int64)
        self.dead_rounds = 0  # in a row, after which the net's output ignored the position

    def update(self, games: Trajectories, lesson: Lesson) -> float:
        """Learn from new games, and from stored ones. Returns the new ones' RMS error before."""
        rule = rule_for(self._td, lesson.lam, self._has_both_sides)
        random = np.random.default_rng([self._seed, int(self._steps)])
        self._replay.add(games)
        self._make_room(games.episodes)
        squared_error = self._squared_error(games, rule)
        for batch in games.split(self._settings.games):
            self._shrink(lesson.rate * self._settings.decay * (1 + lesson.replays))
            self._step(batch, rule, lesson.rate)
            for _ in range(lesson.replays):
                self._step(self._replay.sample(len(batch.episodes), random), rule, lesson.rate)
            self._keep_within_limits()
            self._update_average(1 + lesson.replays)
        self._check_health(squared_error)
        self.dead_rounds = self.dead_rounds + 1 if lesson.rate and self._is_dead(games, rule) else 0
        if self.dead_rounds >= _MOST_DEAD_ROUNDS:
            self.check_alive()
        return math.sqrt(squared_error / max(len(games.steps), 1))

    def check_alive(self) -> None:
        if self.dead_rounds:
            raise DivergedError("all of the net's hidden units are dead")

    def model(self) -> Model:
        return to_model(self._average, self._shape)

    def state(self) -> Tensors:
        return self._arrays() | self._replay.state()

    def restore(self, state: Tensors) -> None:
        for name, array in self._arrays().items():
            array[...] = state[name]
        self._replay.restore(state)
        self._make_room(self._replay.episodes)

    def _step(self, games: Trajectories, rule: Rule, rate: float) -> None:
        self._steps += 1
        weights, gradient = self.weights, self._gradient
        if self._td.view == "backward":
            follow_traces(
                self._layout, weights, rule, games, self._sums, gradient, rate, weights.flat
            )
            return
        gradient.flat.fill(0)
        add_gradient(self._layout, weights, rule, games, self._sums, gradient, False)
        self._optimiser.step(weights, gradient, rate, len(games.steps), int(self._steps))

    def _squared_error(self, games: Trajectories, rule: Rule) -> float:
        if self._td.view == "backward":
            rule = rule._replace(lam=0.0)  # which makes G - J the δ of the traces
        return add_gradient(
            self._layout, self.weights, rule, games, self._sums, self._gradient, True
        )

    def _make_room(self, episodes: np.ndarray) -> None:
        longest, width = max(2, episodes["length"].max(initial=0)), self._shape.width
        if longest > self._sums.shape[1]:
            self._sums = aligned_zeros(2 * longest * width, np.float32).reshape(2, longest, width)

    def _shrink(self, decay: float) -> None:
        for tensor in (self.weights.inputs, self.weights.outputs):
            tensor *= np.float32(math.exp(-decay))

    def _keep_within_limits(self) -> None:
        for name, spec in self._shape.tensors.items():
            tensor, limit = getattr(self.weights, name), spec.limit / spec.scale
            np.clip(tensor, -limit, limit, out=tensor)

    def _update_average(self, steps: int) -> None:
        # Early on the average is short, so that it does not hold on to the starting weights.
        decay = min(self._settings.average, int(self._steps) / (int(self._steps) + 10)) ** steps
        average = self._average.flat
        average -= self.weights.flat
        average *= decay
        average += self.weights.flat

    def _check_health(self, squared_error: float) -> None:
        if not math.isfinite(squared_error + self._average.flat.sum()):
            raise DivergedError("some weights are not numbers")
        for name in ("inputs", "offsets"):  # a sound model's are far inside their limits
            spec = self._shape.tensors[name]
            limit = np.float32(spec.limit / spec.scale)
            share = np.count_nonzero(np.abs(getattr(self.weights, name)) >= limit) / spec.size
            if share > _MOST_AT_LIMIT:
                raise DivergedError(f"{share:.0%} of its {name} are at their limit")

    def _is_dead(self, games: Trajectories, rule: Rule) -> bool:
        length = int(games.episodes["length"][-1])
        if not (self._shape.is_net and length):
            return False
        self._squared_error(Trajectories(games.steps[-length:], games.episodes[-1:]), rule)
        sums = self._sums[:, :length]
        return bool(np.mean((sums > 0) & (sums < 1)) < _LEAST_ACTIVE)

    def _arrays(self) -> Tensors:
        own = {"weights": self.weights.flat, "average": self._average.flat, "steps": self._steps}
        return own | self._optimiser.state()
