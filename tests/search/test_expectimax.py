"""Expectimax, on 2048, whose untrained model values every afterstate at 0."""

import numpy as np
import pytest

import tdleaf
from tdleaf.games.interface import load_game
from tests.games.oracles import slides, text_of

TILES = [2, 2, 4, 8, 0, 4, 16, 8, 2, 32, 16, 0, 64, 4, 2, 128]

pytestmark = [pytest.mark.slow, pytest.mark.own_cache]


@pytest.fixture(scope="module")
def untrained():
    return tdleaf.Player(load_game("2048").baseline())


def move_values(tiles, depth):
    values = {}
    for move, (slid, points) in slides(tiles).items():
        empty, values[move] = [cell for cell in range(16) if not slid[cell]], points
        for cell in empty if depth > 1 else ():
            for tile, chance in ((2, 0.9), (4, 0.1)):
                replies = move_values([*slid[:cell], tile, *slid[cell + 1 :]], depth - 1)
                values[move] += chance / len(empty) * max(replies.values(), default=0)
    return values


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_score_is_the_best_expected_reward(untrained, depth):
    values, result = move_values(TILES, depth), untrained.search(text_of(TILES), depth=depth)
    assert result.score == pytest.approx(max(values.values()))
    assert values[str(result.move)] == pytest.approx(result.score)


def test_the_leaf_is_an_unbiased_sample_of_the_expectation(untrained):
    steps = tdleaf.selfplay(untrained, games=100, depth=2).trajectories.steps
    misses = steps["gain"] - steps["score"]
    assert np.mean(misses != 0) > 0.3
    assert abs(misses.mean()) < 3 * misses.std() / np.sqrt(len(misses)) < 0.1
