"""One figure for a setting, from runs that differ only in their seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from tdleaf.rating.scale import Z_95

# A few seeds may agree by luck. A higher floor than this would cover well over 95%.
_LEAST_ERRORS = 1.2  # standard errors of the games' noise


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # its standard error


def mean_over_seeds(estimates: Sequence[Estimate]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval.

    That is Student's t, since the spread between seeds holds the games' noise too. With one seed,
    that noise is all that is known.
    """
    values, count = np.array([estimate.value for estimate in estimates]), len(estimates)
    noise = float(np.linalg.norm([estimate.error for estimate in estimates])) / count
    if count == 1:
        return float(values[0]), Z_95 * noise
    spread = stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count)
    return float(values.mean()), float(max(_LEAST_ERRORS * noise, spread))
