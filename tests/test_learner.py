"""TD-Leaf on real games: values, gradients, targets and updates."""

import functools

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.actor import Actor, Batch
from actors.settings import PlaySettings
from arena.limits import Limit
from engine.features import LAYOUT, set_layout
from engine.jit import new
from engine.model import Shape
from engine.trajectory import EPISODE, STEP, Trajectories
from learner.learner import DivergedError, Learner, Lesson
from learner.optimisers import Adam
from learner.parameters import from_model, zeros
from learner.replay import Replay
from learner.settings import OptimiserSettings, ReplaySettings, TdSettings
from learner.td import Rule, add_gradient, follow_traces, return_errors, rule_for
from learner.value import forward
from tests.helpers import LINEAR, NET, SHAPES, SPLINE, noisy_model

RULE = Rule(lam=0.5, gamma=1.0, n=0, stride=1, gain=1.0, only_foreseen=False)
SMALL_REPLAY = ReplaySettings(positions=10_000)


@functools.cache
def games_of(shape, count=6):
    batch = Batch(
        seed=3, first_game=0, games=count, limit=Limit(depth=2), play=PlaySettings(max_plies=150)
    )
    return Actor().play(batch, noisy_model(shape)).games


@numba.njit
def _forward(layout, weights, steps, sums, values):
    forward(layout, weights, 1.0, steps, sums, values)


def layout_of(shape):
    layout = new(LAYOUT)
    set_layout(layout, shape)
    return layout


def room(shape, steps):
    return np.zeros((2, len(steps), shape.width), np.float32)


def values_of(shape, weights, steps):
    values = np.zeros(len(steps))
    _forward(layout_of(shape), weights, steps, room(shape, steps), values)
    return values


def gradient_of(shape, games, rule=RULE):
    gradient, weights = zeros(shape), from_model(noisy_model(shape))
    weights.bias[:] += 1e-5  # or a sum could sit on the activation's corner, where rounding decides
    add_gradient(layout_of(shape), weights, rule, games, room(shape, games.steps), gradient, False)
    return gradient.flat


def assert_close(gradient, expected):
    assert np.linalg.norm(gradient - expected) < 1e-4 * np.linalg.norm(expected)


def targets(values, result, finished=True, foreseen=True, **rule):
    episode, steps = np.zeros(1, EPISODE), np.zeros(len(values), STEP)
    episode["result"], episode["finished"], steps["foreseen"] = result, finished, foreseen
    values = np.array(values, float)
    return values + return_errors(RULE._replace(**rule), episode[0], steps, values)


def test_worked_targets():
    assert targets([0, 0.2, -0.1], result=1) == pytest.approx([0.325, 0.45, 1])
    assert targets([0, -0.2, 0.1], result=-1) == pytest.approx([-0.325, -0.45, -1])
    assert targets([0, 0.2, -0.1], result=1, n=2) == pytest.approx([-0.1, 1, 1])


def test_a_game_that_was_cut_off_bootstraps_and_is_no_draw():
    assert targets([0.2, 0.4, 0.8], result=0, finished=False) == pytest.approx([0.6, 0.8, 0.8])
    assert targets([0.2, 0.4, 0.8], result=0) == pytest.approx([0.4, 0.4, 0])


def test_with_a_move_as_the_step_each_side_has_its_own_episode():
    assert targets([0, 0.1, 0.2, 0.3], result=1, stride=2) == pytest.approx([0.6, 0.65, 1, 1])


def test_an_unforeseen_gain_is_not_learned_but_a_loss_is():
    td_0 = functools.partial(targets, [0, 0.6, 0.2], result=0, lam=0.0, only_foreseen=True)
    assert td_0(foreseen=False) == pytest.approx([0, 0.2, 0])
    assert td_0(foreseen=True) == pytest.approx([0.6, 0.2, 0])


def test_td_pawn_is_the_value_of_a_pawn():
    gain = rule_for(TdSettings(pawn=0.25), 0.7, True).gain
    assert np.tanh(gain * 100 / 400) == pytest.approx(0.25)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_learner_sees_what_the_actor_scored(shape):
    steps = games_of(shape).steps
    expected = np.where(steps["settled"], np.sign(steps["score"]), np.tanh(steps["score"] / 400))
    assert np.ptp(expected) > 0.2
    assert values_of(shape, from_model(noisy_model(shape)), steps) == pytest.approx(
        expected, abs=1.1 / 400
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gradient_matches_finite_differences(shape):
    game, weights = games_of(shape).split(1)[0], from_model(noisy_model(shape))
    errors = return_errors(
        RULE, game.episodes[0], game.steps, values_of(shape, weights, game.steps)
    )
    gradient = zeros(shape)
    gradient.flat[:] = gradient_of(shape, game)
    for name in shape.tensors:
        slopes, tensor = getattr(gradient, name).ravel(), getattr(weights, name).reshape(-1)
        ranked = np.argsort(-np.abs(slopes))
        for index in [*ranked[:4], *ranked[:: max(len(ranked) // 8, 1)]]:
            original, sides = tensor[index], []
            for nudge in (1e-3, -1e-3):
                tensor[index] = original + nudge
                sides.append(errors @ values_of(shape, weights, game.steps))
            tensor[index] = original
            assert slopes[index] == pytest.approx((sides[0] - sides[1]) / 2e-3, rel=0.02, abs=2e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_colour_flipped_game_gives_the_same_update(shape):
    games = games_of(shape)
    steps, episodes = games.steps.copy(), games.episodes.copy()
    planes = steps["planes"].byteswap()
    planes[:, 0] ^= ~(planes[:, 2] & planes[:, 3])
    steps["planes"], steps["side"], steps["score"] = planes, 1 - steps["side"], -steps["score"]
    episodes["result"] *= -1
    assert_close(gradient_of(shape, Trajectories(steps, episodes)), gradient_of(shape, games))


def test_the_order_of_games_does_not_matter():
    backwards = Trajectories.join(games_of(NET).split(1)[::-1])
    assert_close(gradient_of(NET, backwards), gradient_of(NET, games_of(NET)))


@pytest.mark.parametrize("shape", [LINEAR, SPLINE])
@settings(max_examples=10)
@given(st.floats(0, 1), st.floats(0, 1), st.sampled_from([1, 2]), st.booleans())
def test_with_fixed_weights_both_views_give_the_same_update(
    shape, lam, gamma, stride, only_foreseen
):
    games, weights, total = games_of(shape), from_model(noisy_model(shape)), zeros(shape).flat
    rule = Rule(lam, gamma, 0, stride, 1.0, only_foreseen)
    follow_traces(
        layout_of(shape), weights, rule, games, room(shape, games.steps), zeros(shape), 1.0, total
    )
    assert_close(total, gradient_of(shape, games, rule))


def test_plain_sgd_is_the_textbook_update():
    """w ← w + α Σ_t ∇J(t) Σ_{j ≥ t} (γλ)^(j-t) d_j, worked out for the tempo weight."""
    game, model = games_of(LINEAR).split(1)[0], noisy_model(LINEAR)
    game = Trajectories(game.steps, game.episodes.copy())
    game.episodes["finished"], game.episodes["result"] = True, 1
    td = TdSettings(gamma=0.9, pawn=float(np.tanh(0.25)))
    learner = Learner(
        model, td, OptimiserSettings(kind="sgd", games=1, decay=0), SMALL_REPLAY, seed=0
    )
    before, values = learner.weights.offsets[0], values_of(LINEAR, learner.weights, game.steps)
    learner.update(game, Lesson(lam=0.7, rate=0.01, replays=0))

    d = np.append(0.9 * values[1:], 1) - values
    slopes = (1 - values**2) * np.where(game.steps["side"], -1, 1) * ~game.steps["settled"]
    change = sum(
        slopes[t] * 0.63 ** (j - t) * d[j] for t in range(len(d)) for j in range(t, len(d))
    )
    assert learner.weights.offsets[0] - before == pytest.approx(0.01 * change, rel=1e-3)


def test_adam_teaches_a_whole_team_what_one_unit_saw():
    """Adam's first step is ±rate whatever the slope, so each sharing adds just its share."""
    shape = Shape(kind="net", width=32)
    weights, gradient = zeros(shape), zeros(shape)
    knight, (b, c, f, g, h) = 2, (1, 2, 5, 6, 7)
    # [piece, rank, file, the unit's file, its team]
    gradient.inputs.reshape(12, 8, 8, 8, 4)[knight, 3, b, c, 1] = 5
    Adam(shape).step(weights, gradient, rate=1, positions=1, number=1)
    moved = weights.inputs.reshape(12, 8, 8, 8, 4)
    assert np.sum(moved > 1e-6) == np.sum(moved[knight, ..., 1] > 1e-6) == 8 * 8 * 8
    assert moved[knight, 3, b, c, 1] == moved.max()
    left_of_unit, right_of_unit = moved[knight, :, f, g, 1], moved[knight, :, h, g, 1]
    assert left_of_unit - right_of_unit == pytest.approx([1, 1, 1, 2, 1, 1, 1, 1], rel=1e-4)


@pytest.mark.parametrize(("view", "lam"), [("forward", 0.7), ("backward", 0)])
def test_the_td_error_is_that_of_the_weights_before_the_round(view, lam):
    games, model = games_of(LINEAR), noisy_model(LINEAR)
    errors = [
        return_errors(
            RULE._replace(lam=float(lam)),
            game.episodes[0],
            game.steps,
            values_of(LINEAR, from_model(model), game.steps),
        )
        for game in games.split(1)
    ]
    td = TdSettings(view=view, pawn=float(np.tanh(0.25)))
    learner = Learner(model, td, OptimiserSettings(kind="sgd", games=1), SMALL_REPLAY, seed=0)
    reported = learner.update(games, Lesson(lam=0.7, rate=0.02, replays=5))
    assert reported == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def test_a_diverging_learner_says_so():
    learner = Learner(noisy_model(NET), TdSettings(), OptimiserSettings(), SMALL_REPLAY, seed=0)
    with pytest.raises(DivergedError, match=r"Lower optimiser\.rate"):
        learner.update(games_of(NET), Lesson(lam=0.7, rate=1e6, replays=1))


def test_weights_that_are_not_numbers_are_never_given_out():
    learner = Learner(noisy_model(NET), TdSettings(), OptimiserSettings(), SMALL_REPLAY, seed=0)
    learner.weights.bias[0] = np.nan
    with pytest.raises(DivergedError, match="not numbers"):
        learner.update(games_of(NET), Lesson(lam=0.7, rate=1e-3, replays=0))


def test_replay_holds_the_latest_whole_games():
    games, replay = games_of(NET).split(1), Replay(capacity=400)
    for game in games * 3:
        replay.add(game)
    fitting = np.cumsum([len(game.steps) for game in games[::-1]]) <= 400
    latest = {game.steps.tobytes() for game, fits in zip(games[::-1], fitting, strict=True) if fits}
    sampled = {
        game.steps.tobytes() for game in replay.sample(100, np.random.default_rng(0)).split(1)
    }
    assert 1 < len(sampled) < len(games)
    assert sampled == latest
