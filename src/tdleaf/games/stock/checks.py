"""Finding what is wrong with a user's game, by playing it at random."""

import math
import random
from collections import Counter
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from tdleaf.errors import PluginError
from tdleaf.games.stock.rules import State
from tdleaf.jit.pointers import why_not_compiled
from tdleaf.jit.records import new
from tdleaf.search.scores import MAX_PLIES

_USUAL_PLIES = 20_000
_SHOWN_PLIES = 40


def check_rules(game: Any, plies: int = _USUAL_PLIES) -> str:
    """`game` is a `UsersGame`. Returns what was found, unless something is wrong."""
    checker = _Checker(game)
    while checker.tally["plies"] < plies:
        checker.play_game()
    tally, games = checker.tally, checker.tally["games"]
    if game.players == 1:
        results = f"The mean score was {tally['points'] / games:,.1f}."
    else:
        shares = (f"{tally[f'result {sign}'] / games:.0%}" for sign in (1, 0, -1))
        results = "The first player won {}, drew {} and lost {}.".format(*shares)
    search = "alpha-beta" if game.uses_alpha_beta else "expectimax"
    return (
        f"It compiles, and no fault showed in {games:,} random games of "
        f"{tally['plies'] / games:.0f} plies on average. {results} It will be searched by {search}."
    )


class _Checker:
    def __init__(self, game: Any) -> None:
        self._plugin, self._sizes, self._functions = game.file, game.sizes, game.functions
        self._rng, self._history = random.Random(0), list[str]()
        self.tally = Counter[str]()

    def play_game(self) -> None:
        state, total, self._history = new(self._sizes.state), 0.0, []
        self._call("reset", state)
        if self._ask("is_over", state):
            raise self._fault("is_over is true at the start")
        while not self._ask("is_over", state):
            if len(self._history) >= MAX_PLIES:
                raise self._fault(f"the game has not ended after {MAX_PLIES:,} plies")
            self._check_features(state)
            total += 0 if self._lets_chance_act(state) else self._move(state)
        if abs(total) > self._sizes.points and self._sizes.players == 2:
            raise self._fault(f"a game was won by {abs(total):g}, so POINTS should be that or more")
        self._mover(state)
        self.tally.update(
            {"games": 1, "plies": len(self._history), f"result {np.sign(total):.0f}": 1}
        )
        self.tally["points"] += total  # type: ignore[assignment]

    def _lets_chance_act(self, state: State) -> bool:
        if not self._sizes.has_chance:
            return False
        outcomes, shares = (
            np.zeros(self._sizes.most_moves, np.int64),
            np.zeros(self._sizes.most_moves),
        )
        if not (count := self._count("chances", "MOST_MOVES", state, outcomes, shares)):
            return False
        if shares.min() < 0 or not math.isclose(shares[:count].sum(), 1, abs_tol=1e-6):
            raise self._fault(f"chances gave probabilities that add up to {shares[:count].sum():g}")
        (outcome,) = self._rng.choices(outcomes[:count].tolist(), shares[:count].tolist())
        self._call("happen", state, outcome)
        self._history.append(f"({outcome})")
        return True

    def _move(self, state: State) -> float:
        """Returns the first player's reward."""
        moves, sign = np.zeros(self._sizes.most_moves, np.int64), 1 - 2 * self._mover(state)
        legal = moves[: self._count("legal_moves", "MOST_MOVES", state, moves)].tolist()
        self._check_range("legal_moves", legal, "MOVES", self._sizes.moves)
        if not legal:
            raise self._fault("legal_moves gave none, but is_over is false. Make a pass a move")
        if len({*legal}) < len(legal):
            raise self._fault(f"legal_moves gave a move twice: {legal}")
        self._history.append(str(move := self._rng.choice(legal)))
        reward = self._call("play", state, move)
        if not (isinstance(reward, int | float) and math.isfinite(reward)):
            raise self._fault(f"play returned {reward}, and not the mover's reward")
        is_early = reward and not self._ask("is_over", state)
        if self._sizes.uses_alpha_beta and (is_early or reward not in (-1, 0, 1)):
            raise self._fault(
                f"play returned {reward:g}. Unless POINTS is set, only the last move has a reward, "
                "of 1, 0 or -1"
            )
        return sign * reward

    def _check_features(self, state: State) -> None:
        active = np.zeros(self._sizes.most_active, np.int32)
        count = self._count("features", "MOST_ACTIVE", state, active)
        self._check_range("features", active[:count].tolist(), "FEATURES", self._sizes.features)

    def _mover(self, state: State) -> int:
        mover = self._ask("player", state) if "player" in self._functions else 0
        self._check_range("player", [mover], "PLAYERS", self._sizes.players)
        return int(mover)

    def _check_range(self, name: str, numbers: list[Any], limit_name: str, limit: int) -> None:
        for number in numbers:
            if not (isinstance(number, int) and 0 <= number < limit):
                raise self._fault(f"{name} gave {number}, but {limit_name} is {limit:,}")

    def _count(self, name: str, limit: str, state: State, *lists: np.ndarray) -> int:
        try:
            count = self._ask(name, state, *lists)
        except PluginError as error:
            advice = f" If it needs a longer list, raise {limit}." * (
                f"size {len(lists[0])}" in str(error)
            )
            raise PluginError(f"{error}{advice}") from None
        if not (isinstance(count, int) and 0 <= count <= len(lists[0])):
            raise self._fault(f"{name} returned {count}, and not how many it had listed")
        return count

    def _ask(self, name: str, state: State, *more: Any) -> Any:
        before, answer = state.tobytes(), self._call(name, state, *more)
        if state.tobytes() != before:
            raise self._fault(f"{name} changed the state")
        return answer

    def _call(self, name: str, state: State, *more: Any) -> Any:
        before = state.copy()
        try:
            return self._functions[name](state, *more)
        except NumbaError as error:
            cause, line = why_not_compiled(error, self._plugin.path)
            raise self._plugin.fault(f"Numba cannot compile {name}: {cause}", line) from error
        except Exception as error:
            plain = self._plugin.function(name)
            try:
                with self._plugin.blamed(), np.errstate(all="ignore"):  # Python knows the line
                    getattr(plain, "py_func", plain)(before, *more)
            except PluginError as located:
                raise PluginError(f"{located}{self._place()}") from error
            raise self._fault(f"{name} raised {error!r}") from error

    def _fault(self, cause: str) -> PluginError:
        return self._plugin.fault(cause + self._place())

    def _place(self) -> str:
        skipped = "… " * (len(self._history) > _SHOWN_PLIES)
        moves = " ".join(self._history[-_SHOWN_PLIES:])
        return f", after the moves {skipped}{moves}." if moves else ", at the start."
