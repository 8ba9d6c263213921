"""Many players on one Elo scale, from their games against a few common opponents."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tdleaf.rating.scale import ELO_PER_LOGIT
from tdleaf.rating.seeds import Estimate

_PRIOR_GAMES = 0.5  # a fraction of a draw in each meeting keeps a perfect score's rating finite


def fit_ratings(
    meetings: Mapping[tuple[str, str], Sequence[int]], anchor: str
) -> dict[str, Estimate]:
    """The likeliest Elo (Bradley-Terry), with `anchor` at 0, from each meeting's pair counts.

    A player's error is that of its own games, with its opponents' ratings taken as known.
    """
    names = sorted({name for meeting in meetings for name in meeting})
    index = {name: number for number, name in enumerate(names)}
    first, second = np.array([[index[a], index[b]] for a, b in meetings]).T
    pairs = np.array(list(meetings.values()))
    games = 2 * pairs.sum(axis=1) + _PRIOR_GAMES
    points = pairs @ np.arange(5) / 2 + _PRIOR_GAMES / 2

    def by_player(of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        return np.bincount(first, of_first, len(names)) + np.bincount(second, of_second, len(names))

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        lead = logits[first] - logits[second]
        surplus = games * expit(lead) - points
        return games @ np.logaddexp(0, lead) - points @ lead, by_player(surplus, -surplus)

    logits = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-12).x
    expected = expit(logits[first] - logits[second])
    information = games * expected * (1 - expected)
    errors = ELO_PER_LOGIT / np.sqrt(by_player(information, information))
    elos = ELO_PER_LOGIT * (logits - logits[index[anchor]])
    return {
        name: Estimate(float(elos[number]), float(errors[number])) for name, number in index.items()
    }
