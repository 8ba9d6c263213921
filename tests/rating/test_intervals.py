"""Simulated players, whose true strength is known."""

import numpy as np
import pytest

from tdleaf.rating.adaptive import EvalResult, Goal, rate
from tdleaf.rating.estimate import rating_from
from tdleaf.rating.scale import EloScale
from tdleaf.rating.seeds import Estimate, mean_over_seeds

RUNGS = {str(elo): elo for elo in range(0, 2500, 110)}
SCALE = EloScale(version=1, nodes=1, rungs=RUNGS, most_pairs=8192, intransitivity=[(0, 0)])


def player(elo, rng, draws=0.2):
    def meet(meeting):
        score = 1 / (1 + 10 ** ((RUNGS[meeting.opponent] - elo) / 400))
        drawn = draws * 4 * score * (1 - score)
        game = [1 - score - drawn / 2, drawn, score - drawn / 2]
        return EvalResult(
            rng.multinomial(meeting.pairs, np.convolve(game, game)).tolist(), meeting.pairs
        )

    return lambda meetings: [meet(meeting) for meeting in meetings]


def test_a_worked_example():
    """75% is 400 log10(3) = 191 Elo, and 4,000 games without draws give it ±12.4."""
    rating = rating_from(SCALE, {"1100": [125, 0, 750, 0, 1125]})
    assert (rating.value, rating.games) == (1291, 4000)
    assert rating.margin == pytest.approx(12.4, abs=0.7)


def test_the_interval_covers_the_truth_and_reaches_its_goal():
    rng, covered = np.random.default_rng(1), []
    for elo in rng.uniform(0, 2400, 300):
        rating = rate(SCALE, player(elo, rng), Goal(margin=60))
        covered.append(rating.low <= elo <= rating.high)
        assert rating.margin <= 60 and rating.games < 330
    assert 0.92 <= np.mean(covered) <= 0.98


def test_time_ends_the_games_but_never_before_the_widest_margin():
    rng = np.random.default_rng(2)
    assert 180 <= rate(SCALE, player(900, rng), Goal(10, cpu_seconds=100)).games <= 200
    assert rate(SCALE, player(900, rng), Goal(10, cpu_seconds=1, widest_margin=40)).margin <= 40


@pytest.mark.parametrize("first_pairs", [[2, 0, 0, 0, 0], [0, 0, 0, 0, 2]])
def test_a_freak_first_wave_does_not_lead_the_search_astray(first_pairs):
    rng = np.random.default_rng(4)
    for elo in range(700, 1800, 50):
        play, waves = player(elo, rng), []

        def unlucky(meetings, play=play, waves=waves):
            waves.append(meetings)
            return play(meetings) if len(waves) > 1 else [EvalResult(first_pairs, 0)] * 3

        rating = rate(SCALE, unlucky, Goal(margin=40), guess=elo)
        assert rating.margin <= 40
        assert rating.value == pytest.approx(elo, abs=80)


def test_a_player_beyond_the_ladder_gets_a_wide_interval():
    rating = rate(SCALE, player(9000, np.random.default_rng(3)), Goal(margin=60))
    assert rating.low > max(RUNGS.values()) + 400
    assert rating.margin > 200


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("between_seeds", [0, 20, 80])
def test_the_interval_over_seeds_covers_the_settings_true_strength(seeds, between_seeds):
    rng = np.random.default_rng(seeds)
    samples = rng.normal(0, np.hypot(20, between_seeds), (2500, seeds))
    intervals = (mean_over_seeds([Estimate(value, 20) for value in row]) for row in samples)
    assert 0.93 <= np.mean([abs(mean) <= margin for mean, margin in intervals]) <= 0.98


def test_seeds_by_a_worked_example():
    """Student's t with two degrees of freedom is 4.303."""
    spread = [Estimate(value, 1) for value in (90, 100, 110)]
    assert mean_over_seeds(spread) == pytest.approx((100, 4.303 * 10 / 3**0.5), rel=1e-3)
    assert mean_over_seeds([Estimate(100, 10)] * 4)[1] >= 5


def test_a_rung_that_is_added_on_top_moves_no_win_rate():
    """A lead of 400 Elo is odds of ten to one."""
    rungs = {"weak": 0, "even": 400, "added": 800}
    scale = SCALE.model_copy(update={"rungs": rungs, "extension": ["added"]})
    assert scale.win_rate(400) == pytest.approx((10 / 11 + 1 / 2) / 2)
    assert scale.nearest(900, 1) == ["added"]
