"""Elo, its interval and the sequential test, from the scores of colour-swapped pairs of games.

`pairs[k]` counts the pairs that scored k half-points out of 4. A pair is one sample, since its two
games share an opening. Both the interval and the test compare likelihoods: of the counts under the
best-fitting distribution that has a given strength.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from tdleaf.errors import InputError
from tdleaf.rating.scale import score_of

_PAIR_SCORES = np.linspace(0, 1, 5)
_UNSEEN = 1e-3  # the count given to a score that has not come up, so that it stays possible
_HALF_CHI_SQUARE_95 = 1.920729
_EDGE = 1e-9
MAX_SPRT_ELO = 200  # past this, the fit for normalised Elo does not end_line


def elo_of(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return 400 * math.log10(score / (1 - score))


def mean_score(pairs: Sequence[int]) -> float:
    return float(_PAIR_SCORES @ pairs / sum(pairs)) if any(pairs) else 0.5


def score_interval(pairs: Sequence[int]) -> tuple[float, float]:
    """The 95% likelihood-ratio interval. It keeps a width when all the pairs end alike."""
    if not any(pairs):
        return 0.0, 1.0
    counts, score = _counts(pairs), mean_score(pairs)
    best = counts @ np.log(counts / counts.sum())

    def margin(mean: float) -> float:
        return counts @ np.log(_fit(counts, _PAIR_SCORES - mean)) - best + _HALF_CHI_SQUARE_95

    centre = counts @ _PAIR_SCORES / counts.sum()
    low = 0.0 if score == 0 else brentq(margin, _EDGE, centre)
    high = 1.0 if score == 1 else brentq(margin, centre, 1 - _EDGE)
    return low, high


@dataclass(frozen=True)
class Sprt:
    """Is the first player `elo0` stronger, or `elo1`? Either mistake has a chance of `error`."""

    elo0: float
    elo1: float
    logistic: bool = False  # otherwise the bounds are normalised Elo
    error: float = 0.05

    def __post_init__(self) -> None:
        if not -MAX_SPRT_ELO <= self.elo0 < self.elo1 <= MAX_SPRT_ELO:
            raise InputError(
                f"sprt = {self.elo0:g} {self.elo1:g}: the first bound must be below the second, "
                f"and both within ±{MAX_SPRT_ELO}"
            )

    @property
    def bound(self) -> float:
        return math.log((1 - self.error) / self.error)

    def llr(self, pairs: Sequence[int]) -> float:
        """The log-likelihood ratio of `elo1` to `elo0`."""
        if not any(pairs):
            return 0.0
        counts = _counts(pairs)
        return float(counts @ np.log(self._fit(counts, self.elo1) / self._fit(counts, self.elo0)))

    def verdict(self, llr: float) -> str | None:
        return "H1" if llr >= self.bound else "H0" if llr <= -self.bound else None

    def _fit(self, counts: np.ndarray, elo: float) -> np.ndarray:
        if self.logistic:
            return _fit(counts, _PAIR_SCORES - score_of(elo))
        # Normalised Elo fixes (mean - ½) / deviation. Fit with the deviation taken to first order
        # around the last fit, until that settles.
        ratio = elo * math.sqrt(2) * math.log(10) / 800
        fit = np.full(5, 0.2)
        for _ in range(50):
            spread = (_PAIR_SCORES - fit @ _PAIR_SCORES) ** 2
            deviation = math.sqrt(fit @ spread)
            excess = _PAIR_SCORES - 0.5 - ratio * (deviation + spread / deviation) / 2
            last, fit = fit, _fit(counts, excess)
            if np.abs(fit - last).max() < _EDGE:
                break
        return fit


def _counts(pairs: Sequence[int]) -> np.ndarray:
    return np.maximum(pairs, _UNSEEN)


def _fit(counts: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The likeliest distribution under which `excess` averages 0, by a Lagrange multiplier."""
    ends = -(1 - 1e-14) / np.array([excess.max(), excess.min()])
    multiplier = brentq(
        lambda m: counts @ (excess / (1 + m * excess)), *ends, xtol=1e-15, maxiter=500
    )
    fit = counts / (1 + multiplier * excess)
    return fit / fit.sum()
