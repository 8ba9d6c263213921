"""The mean of many games' scores, with its interval."""

import math
from collections.abc import Sequence

import numpy as np

from tdleaf.rating.scale import Rating


def margin_of_mean(scores: Sequence[float]) -> float:
    """Each way, by Student's t."""
    from scipy.special import stdtrit

    if len(scores) < 2:
        return math.inf
    t = stdtrit(len(scores) - 1, 0.975)
    return float(t * np.std(scores, ddof=1) / math.sqrt(len(scores)))


def mean_rating(scores: Sequence[float], milestones: Sequence[int], cpu_seconds: float) -> Rating:
    """`milestones` has the highest that each game reached, such as 2048's largest tile."""
    mean, margin, highest = float(np.mean(scores)), margin_of_mean(scores), np.array(milestones)
    reached = {mark: round(float(np.mean(highest >= mark)), 4) for mark in sorted({*milestones})}
    value, low, high = (round(figure, 3) for figure in (mean, mean - margin, mean + margin))
    return Rating(value, low, high, len(scores), {}, cpu_seconds, reached)
