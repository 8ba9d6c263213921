"""The learner of 2048's tables, against temporal coherence as the textbook has it."""

from collections import defaultdict

import numpy as np
import pytest

import tdleaf
from tdleaf.games.interface import load_game
from tdleaf.models.patches import patches_of
from tdleaf.models.stock.value_function import select_features

pytestmark = [pytest.mark.slow, pytest.mark.own_cache]


def features_of(steps):
    active, counts = np.zeros((len(steps), 32), np.int32), np.zeros(len(steps), np.int32)
    load_game("2048").engine.bound(select_features)(steps, active, counts)
    return active.tolist()


def textbook(games, lam):
    """Backwards through each game. An afterstate's return starts with the next move's points."""
    weights, errors, sizes = defaultdict(float), defaultdict(float), defaultdict(float)
    for steps in games:
        wanted = 0.0
        for active, points in zip(features_of(steps)[::-1], steps["reward"][::-1], strict=True):
            error = wanted - sum(weights[i] for i in active)
            for i in active:
                weights[i] += error / 32 * (abs(errors[i]) / sizes[i] if sizes[i] else 1)
                errors[i], sizes[i] = errors[i] + error, sizes[i] + abs(error)
            wanted = points + (1 - lam) * sum(weights[i] for i in active) + lam * wanted
    return weights


@pytest.mark.parametrize("lam", [0, 0.5, 1])
def test_the_weights_are_the_textbooks(lam):
    learner = tdleaf.Learner("2048", seed=5)
    games = learner.play(3)
    learner.update(games, lam=lam, rate=1)
    expected = textbook([game.steps for game in games.trajectories.split(1)], lam)
    table = learner.weights["table"]
    assert table[list(expected)] == pytest.approx(list(expected.values()), abs=0.01)
    assert np.count_nonzero(table) <= len(expected)


def test_the_patches_hold_the_weights_and_stay_few():
    learner = tdleaf.Learner("2048", seed=5)
    games = learner.play(3)
    for _ in range(12):  # each update changes the same weights again
        learner.update(games)
    model, table = learner.model.model, learner.weights["table"]
    scale = np.float32(model.architecture.tensors["table"].scale)
    rounded = np.rint(table[model.tensors["indices"]] * scale)
    assert model.tensors["values"].tolist() == rounded.tolist()
    assert len(rounded) == np.count_nonzero(np.rint(table * scale))
    assert sum(len(patch.indices) for patch in patches_of(model)) <= 4 * np.count_nonzero(table)
