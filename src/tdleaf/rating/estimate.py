"""From games against the rungs to a rating: the likeliest Elo, and a likelihood-ratio interval."""

import math
from typing import NamedTuple

import numpy as np

from tdleaf.rating.scale import ELO_PER_LOGIT, Z_95, EloScale, Rating, Tally, score_of

_PAIR_POINTS = np.arange(5) / 2
_REACH = 1200  # Elo past the ladder's ends, where the search for a rating stops
_PRIOR_DEVIATION = 1000  # Elo from the opponents' mean. It keeps a perfect score's rating finite.
_NEAR = 300  # Elo. Far from a rung, the logistic curve is a poor guide.
_PRIOR_VARIANCE = 2  # worth four even pairs without draws, so that a few alike prove little


class Fit(NamedTuple):
    """From the games' noise alone."""

    elo: float
    below: float  # the interval's two halves
    above: float


def fit(scale: EloScale, tally: Tally) -> Fit:
    """Games against far rungs are left out, once most games have been against near ones."""
    rough = _fit(scale, tally)
    near = {name: tally[name] for name in tally if abs(scale.rungs[name] - rough.elo) <= _NEAR}
    return _fit(scale, near) if _games(tally) / 2 < _games(near) < _games(tally) else rough


def rating_from(scale: EloScale, tally: Tally, cpu_seconds: float = 0) -> Rating:
    elo, below, above = fit(scale, tally)
    allowance = scale.least_margin(elo)
    low, high = elo - math.hypot(below, allowance), elo + math.hypot(above, allowance)
    return Rating(elo, round(low, 1), round(high, 1), _games(tally), tally, cpu_seconds)


def _games(tally: Tally) -> int:
    return 2 * sum(map(sum, tally.values()))


def _fit(scale: EloScale, tally: Tally) -> Fit:
    rungs, pairs = np.array([scale.rungs[name] for name in tally]), np.array(list(tally.values()))
    games, points = 2 * pairs.sum(axis=1), pairs @ _PAIR_POINTS
    elos = np.arange(round(rungs.min()) - _REACH, round(rungs.max()) + _REACH, 1.0)
    leads = (elos[:, None] - rungs) / ELO_PER_LOGIT
    likelihood = leads @ points - np.logaddexp(0, leads) @ games
    likelihood -= ((elos - np.average(rungs, weights=games)) / _PRIOR_DEVIATION) ** 2 / 2
    elo = elos[likelihood.argmax()]

    # Draws, and the shared opening, make a pair vary less than two independent wins or losses.
    expected = score_of(elo - rungs)
    seen = np.sum(pairs * (_PAIR_POINTS - 2 * expected[:, None]) ** 2)
    binomial = games @ (expected * (1 - expected))
    dispersion = (seen + _PRIOR_VARIANCE) / (binomial + _PRIOR_VARIANCE)
    likely = elos[likelihood >= likelihood.max() - dispersion * Z_95**2 / 2]
    return Fit(float(elo), float(elo - likely[0]) + 0.5, float(likely[-1] - elo) + 0.5)
