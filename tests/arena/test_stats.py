import math

import numpy as np
import pytest

from tdleaf.arena.statistics.bradley_terry import fit_ratings
from tdleaf.arena.statistics.pentanomial import Sprt, elo_of, mean_score, score_interval

SCORES = np.linspace(0, 1, 5)


def pair_chances(score, draws):
    game = [1 - score - draws / 2, draws, score - draws / 2]
    return np.convolve(game, game)


def test_elo():
    assert elo_of(10 / 11) == pytest.approx(400)
    assert (elo_of(0), elo_of(0.5), elo_of(1)) == (-math.inf, 0, math.inf)


def test_worked_log_likelihood_ratios():
    assert Sprt(0, 2).llr([365, 16618, 36229, 16974, 390]) == pytest.approx(2.25, abs=0.01)
    assert Sprt(0, 2, logistic=True).llr([871, 26175, 55983, 26678, 821]) == pytest.approx(
        -4.98, abs=0.01
    )


@pytest.mark.parametrize(
    "test", [Sprt(0, 5), Sprt(0, 5, logistic=True), Sprt(0, 200), Sprt(0, 200, logistic=True)]
)
@pytest.mark.parametrize(
    ("pairs", "verdict"),
    [([144, 3, 1, 0, 0], "H0"), ([0, 0, 0, 0, 10], "H1"), ([0, 0, 10, 0, 0], "H0")],
)
def test_lopsided_results_end_the_test(test, pairs, verdict):
    assert math.isfinite(test.llr(pairs))
    assert (test.llr(pairs) > 0) == (verdict == "H1")
    assert test.verdict(test.llr([1000 * count for count in pairs])) == verdict


def test_no_games_say_nothing():
    pairs = [0] * 5
    assert (Sprt(0, 5).llr(pairs), mean_score(pairs), score_interval(pairs)) == (0, 0.5, (0, 1))


def test_with_many_games_the_interval_is_the_normal_one():
    pairs = np.array([500, 2000, 4000, 2500, 1000])
    mean = pairs @ SCORES / pairs.sum()
    margin = 1.96 * math.sqrt(pairs @ (SCORES - mean) ** 2) / pairs.sum()
    assert score_interval(pairs.tolist()) == pytest.approx((mean - margin, mean + margin), abs=5e-5)


def test_a_clean_sweep_still_has_an_interval():
    # With all the chance on the two extremes, ten wins in a row have a likelihood of low¹⁰.
    assert score_interval([0, 0, 0, 0, 10]) == pytest.approx((math.exp(-1.9207 / 10), 1), abs=0.005)
    assert score_interval([0, 0, 10, 0, 0])[0] < 0.45


@pytest.mark.parametrize(
    ("score", "draws", "pairs"), [(0.5, 0.3, 100), (0.55, 0.7, 200), (0.85, 0.15, 50)]
)
@pytest.mark.slow
@pytest.mark.own_cache
def test_the_interval_covers_the_truth(score, draws, pairs):
    matches = np.random.default_rng(1).multinomial(pairs, pair_chances(score, draws), size=1000)
    covered = np.mean([low <= score <= high for low, high in map(score_interval, matches.tolist())])
    print(f"coverage {covered:.3f}")
    assert 0.93 <= covered <= 0.975


@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize(("truth", "mistake"), [(0, "H1"), (1, "H0")])
@pytest.mark.slow
@pytest.mark.own_cache
def test_the_sequential_test_keeps_its_error_rates(logistic, truth, mistake):
    better = pair_chances(0.6, 0.4)
    normalised = 0.1 / math.sqrt(2 * better @ (SCORES - 0.6) ** 2) * 800 / math.log(10)
    test = Sprt(0, elo_of(0.6) if logistic else normalised, logistic)
    rng, mistakes = np.random.default_rng(2), 0
    for _ in range(300):
        pairs = np.zeros(5, int)
        while not (verdict := test.verdict(test.llr(pairs.tolist()))):
            pairs += rng.multinomial(1, better if truth else pair_chances(0.5, 0.4))
        mistakes += verdict == mistake
    print(f"error rate {mistakes / 300:.3f}")
    assert 0.01 <= mistakes / 300 <= 0.075


def test_ratings_are_recovered_through_a_common_opponent():
    def meeting(lead):
        return np.rint(1e5 * pair_chances(1 / (1 + 10 ** (-lead / 400)), 0)).astype(int).tolist()

    ratings = fit_ratings({("a", "zero"): meeting(200), ("b", "a"): meeting(150)}, anchor="zero")
    assert [ratings[name].value for name in ("zero", "a", "b")] == pytest.approx(
        [0, 200, 350], abs=0.5
    )
