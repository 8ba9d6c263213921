"""TD-Leaf on real games: values, gradients, targets and updates."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdleaf.actors.actor import SearchingActor
from tdleaf.actors.specs import RolloutSpec
from tdleaf.config.build import build_config
from tdleaf.config.schema import PlaySettings
from tdleaf.config.sources import Source
from tdleaf.games.chess.steps import STEP
from tdleaf.games.trajectory import Trajectories
from tdleaf.learner.gradients import both_views
from tdleaf.learner.learner import Hyperparameters, Learner
from tdleaf.learner.optimisers import UPDATE, new_optimiser, step_block
from tdleaf.learner.plan import DivergedError
from tdleaf.learner.replay import Replay, steps_of
from tdleaf.learner.target_functions import target_function
from tdleaf.learner.targets import Rule, targets
from tdleaf.models.nnue.architecture import Nnue
from tdleaf.models.parameters import dequantise, zeros
from tdleaf.search.limits import Limit
from tests.helpers import CHESS, LINEAR, NET, SHAPES, SPLINE, noisy_model

RULE = Rule(target_function("lambda"), 0.5, 1.0, n=1, stride=1, only_foreseen=False, score_gain=0.0)
UNIT_GAIN = float(np.tanh(0.25))  # the value of a pawn at which J = tanh(output)
GENERIC_STEP = [
    ("reward", float),
    ("player", int),
    ("foreseen", bool),
    ("score", int),
    ("bound", int),
]


def learner_for(model, **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    given = {
        "replay.positions": 10_000,
        "td.pawn": UNIT_GAIN,
        "model.kind": model.architecture.kind,
    }
    return Learner(model, build_config([Source("test", given | settings)]), STEP)


@functools.cache
def games_of(shape, count=6):
    batch = RolloutSpec(
        seed=3, first_game=0, games=count, limit=Limit(depth=2), play=PlaySettings(max_plies=150)
    )
    return SearchingActor(CHESS).rollout(batch, noisy_model(shape)).games


def values_of(shape, weights, steps):
    values, function = np.zeros(len(steps)), shape.value_function(UNIT_GAIN)
    function.forward(function.workspace(len(steps)), weights.flat, steps, values)
    return values


def errors_of(shape, weights, game, rule=RULE):
    values = values_of(shape, weights, game.steps)
    return targets(rule, game.steps, values, game.episodes[0]["terminated"]) - values


def for_each_game(view, shape, games, weights, rule, *arguments):
    function = shape.value_function(UNIT_GAIN)
    for steps, episodes in games.split(1):
        workspace, ended = function.workspace(len(steps) + 1), episodes["terminated"][0]
        both_views(function)[view](workspace, weights.flat, rule, steps, ended, *arguments)


def gradient_of(shape, games, rule=RULE):
    gradient, weights = zeros(shape), dequantise(noisy_model(shape))
    for name in weights.tensors.keys() & {"bias", "attack_inputs"}:
        weights.tensors[name] += 1e-5  # off the activation's corner, where rounding would decide
    for_each_game("add_gradient", shape, games, weights, rule, gradient.flat)
    return gradient.flat


def assert_close(gradient, expected):
    assert np.linalg.norm(gradient - expected) < 1e-4 * np.linalg.norm(expected)


def returns(values, result, terminated=True, foreseen=True, **rule):
    """Of a game that is no chess: its steps have only the fields that every game's have."""
    steps = np.zeros(len(values), GENERIC_STEP)
    steps["reward"][-len(np.atleast_1d(result)) :], steps["foreseen"] = result, foreseen
    return targets(RULE._replace(**rule), steps, np.array(values, float), terminated)


def test_rewards_may_come_at_any_step():
    assert returns([0, 0, 0], result=[1, 2, 4], lam=1.0, gamma=0.5) == pytest.approx([3, 4, 4])


def test_worked_targets():
    assert returns([0, 0.2, -0.1], result=1) == pytest.approx([0.325, 0.45, 1])
    assert returns([0, -0.2, 0.1], result=-1) == pytest.approx([-0.325, -0.45, -1])
    two_steps = {"function": target_function("n-step"), "n": 2}
    assert returns([0, 0.2, -0.1], result=1, **two_steps) == pytest.approx([-0.1, 1, 1])


def test_a_game_that_was_truncated_bootstraps_and_is_no_draw():
    assert returns([0.2, 0.4, 0.8], result=0, terminated=False) == pytest.approx([0.6, 0.8, 0.8])
    assert returns([0.2, 0.4, 0.8], result=0) == pytest.approx([0.4, 0.4, 0])


def test_with_a_move_as_the_step_each_side_has_its_own_episode():
    assert returns([0, 0.1, 0.2, 0.3], result=1, stride=2) == pytest.approx([0.6, 0.65, 1, 1])


def test_an_unforeseen_gain_is_spread_over_the_game_and_a_loss_is_not():
    td_0 = functools.partial(returns, [0, 0.6, 0.2], result=0, lam=0.0, only_foreseen=True)
    assert td_0(foreseen=False) == pytest.approx([0.2, 0.4, 0.2])
    assert td_0(foreseen=True) == pytest.approx([0.6, 0.2, 0])


def test_noise_in_the_values_does_not_push_them_down_under_only_foreseen():
    noise = np.random.default_rng(0).normal(0, 0.1, 1000)
    found = returns(noise, result=0, lam=0.7, foreseen=False, only_foreseen=True)
    assert np.mean(found - noise) == pytest.approx(0, abs=0.002)


def test_td_pawn_is_the_value_of_a_pawn():
    gain = LINEAR.value_function(0.25).workspace(2).gain
    assert np.tanh(gain * 100 / 400) == pytest.approx(0.25)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_learner_sees_what_the_actor_scored(shape):
    steps = games_of(shape).steps
    expected = np.where(steps["terminal"], np.sign(steps["score"]), np.tanh(steps["score"] / 400))
    assert np.ptp(expected) > 0.2
    assert values_of(shape, dequantise(noisy_model(shape)), steps) == pytest.approx(
        expected, abs=1.1 / 400
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gradient_matches_finite_differences(shape):
    game, weights = games_of(shape).split(1)[0], dequantise(noisy_model(shape))
    errors = errors_of(shape, weights, game)
    gradient = zeros(shape)
    gradient.flat[:] = gradient_of(shape, game)
    for name in shape.tensors:
        slopes, tensor = gradient.tensors[name].ravel(), weights.tensors[name].reshape(-1)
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
    steps["reward"] *= -1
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
    games, weights, total = games_of(shape), dequantise(noisy_model(shape)), zeros(shape).flat
    rule = RULE._replace(lam=lam, gamma=gamma, stride=stride, only_foreseen=only_foreseen)
    for_each_game("follow_traces", shape, games, weights, rule, 1.0, total)
    assert_close(total, gradient_of(shape, games, rule))


def test_plain_sgd_is_the_textbook_update():
    """w ← w + α Σ_t ∇J(t) Σ_{j ≥ t} (γλ)^(j-t) d_j, worked out for the tempo weight."""
    game, model = games_of(LINEAR).split(1)[0], noisy_model(LINEAR)
    game = Trajectories(game.steps.copy(), game.episodes.copy())
    game.episodes["terminated"], game.episodes["result"] = True, 1
    game.steps["reward"][-1] = 1
    learner = learner_for(model, td__gamma=0.9, optimiser__kind="sgd")
    tempo = learner.weights.tensors["offsets"]
    before, values = tempo[0], values_of(LINEAR, learner.weights, game.steps)
    learner.update(game, Hyperparameters(lam=0.7, rate=0.01, replays=0))

    d = np.append(0.9 * values[1:], 1) - values
    slopes = (1 - values**2) * np.where(game.steps["side"], -1, 1) * ~game.steps["terminal"]
    change = sum(
        slopes[t] * 0.63 ** (j - t) * d[j] for t in range(len(d)) for j in range(t, len(d))
    )
    assert tempo[0] - before == pytest.approx(0.01 * change, rel=1e-3)


def adam_step(shape, weights, gradients, number, optimiser=None):
    optimiser = optimiser or new_optimiser(shape, weights.flat, weights.flat.copy(), True)[0]
    update = np.zeros(1, UPDATE)
    update[["number", "positions", "rate", "shrink"]] = number, 1, 0.01, 1
    for block in optimiser.layout.blocks:
        step_block(optimiser, block, gradients, update[0])
    return optimiser


def test_adam_on_blocks_and_shards_is_the_published_rule():
    """Kingma and Ba's update, for each factor's summed gradient, in NumPy and in float64."""
    weights, expected, optimiser, moments = zeros(SPLINE), np.zeros((768, 5)), None, {}
    views = {(12, 64, 5): 1, (96, 8, 5): 0.5, (12, 8, 40): 0.5, (768, 1, 5): 0.25}
    for number in (1, 2, 3):
        shards = np.random.default_rng(number).normal(size=(3, len(weights.flat))).astype("f4")
        total = shards.sum(axis=0, dtype=float)[: expected.size]
        optimiser = adam_step(SPLINE, weights, shards, number, optimiser)
        assert not shards.any()
        for view, share in views.items():
            slope, (mean, square) = total.reshape(view).sum(1), moments.get(view, (0, 0))
            moments[view] = mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + slope**2 / 1e3
            step = mean / (1 - 0.9**number) / np.sqrt(square / (1 - 0.999**number))
            expected.reshape(view)[:] += 0.01 * share * step[:, None]
    assert weights.tensors["inputs"] == pytest.approx(expected, abs=5e-5)


def test_adam_teaches_a_whole_team_what_one_unit_saw():
    """Adam's first step is ±rate whatever the slope, so each factor adds just its share."""
    shape = Nnue(kind="net", width=32)
    weights, gradient = zeros(shape), zeros(shape)
    knight, (b, c, f, g, h) = 2, (1, 2, 5, 6, 7)
    # [piece, rank, file, the unit's file, its team]
    gradient.tensors["inputs"].reshape(12, 8, 8, 8, 4)[knight, 3, b, c, 1] = 5
    adam_step(shape, weights, gradient.flat[None], number=1)
    moved = weights.tensors["inputs"].reshape(12, 8, 8, 8, 4)
    assert np.sum(moved > 1e-6) == np.sum(moved[knight, ..., 1] > 1e-6) == 8 * 8 * 8
    assert moved[knight, 3, b, c, 1] == moved.max()
    left_of_unit, right_of_unit = moved[knight, :, f, g, 1], moved[knight, :, h, g, 1]
    assert left_of_unit - right_of_unit == pytest.approx(
        np.array([1, 1, 1, 2, 1, 1, 1, 1]) / 100, rel=1e-3
    )


@pytest.mark.parametrize(("view", "lam"), [("forward", 0.7), ("backward", 0)])
def test_the_td_error_is_that_of_the_weights_before_the_round(view, lam):
    games, model = games_of(LINEAR), noisy_model(LINEAR)
    rule = RULE._replace(lam=float(lam))
    errors = [errors_of(LINEAR, dequantise(model), game, rule) for game in games.split(1)]
    learner = learner_for(model, td__view=view, optimiser__kind="sgd")
    reported = learner.update(games, Hyperparameters(lam=0.7, rate=0.02, replays=5))
    assert reported == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def learned(threads, shards=4):
    learner = learner_for(noisy_model(NET), optimiser__games=8, learner__shards=shards)
    games = Trajectories.join([games_of(NET)] * 3)
    errors = [learner.update(games, Hyperparameters(0.7, 1e-3, 5), threads) for _ in range(3)]
    learner.close()
    return learner.weights.flat, errors


@pytest.mark.parametrize("threads", [2, 5, 16])
def test_threads_change_no_bit_of_the_result(threads):
    (alone, errors), (shared, shared_errors) = learned(1), learned(threads)
    assert (alone.tobytes(), errors) == (shared.tobytes(), shared_errors)


@pytest.mark.parametrize("shards", [3, 64])
def test_shards_change_only_the_rounding(shards):
    games, start = games_of(NET), dequantise(noisy_model(NET)).flat

    def change(count):
        learner = learner_for(
            noisy_model(NET), optimiser__kind="sgd", optimiser__games=6, learner__shards=count
        )
        learner.update(games, Hyperparameters(0.7, 0.1, 0))
        return learner.weights.flat - start

    assert_close(change(shards), change(1))


def test_a_frozen_state_holds_still_while_learning_goes_on():
    games, hyper = games_of(NET), Hyperparameters(0.7, 1e-3, 3)
    learner, undisturbed = (learner_for(noisy_model(NET)) for _ in range(2))
    rounds = 2 + 10_000 // len(games.steps)  # enough to go round the replay's ring
    for _ in range(1 + 2 * rounds):
        undisturbed.update(games, hyper)
    learner.update(games, hyper)
    with learner.frozen_state() as state:
        before = {name: array.tobytes() for name, array in state.items()}
        for _ in range(rounds):
            learner.update(games, hyper)
        assert {name: array.tobytes() for name, array in state.items()} == before
    for _ in range(rounds):
        learner.update(games, hyper)
    assert learner.weights.flat.tobytes() == undisturbed.weights.flat.tobytes()


def test_a_diverging_learner_says_so():
    learner = learner_for(noisy_model(NET))
    with pytest.raises(DivergedError, match=r"Lower optimiser\.rate"):
        learner.update(games_of(NET), Hyperparameters(lam=0.7, rate=1e6, replays=1))


def test_weights_that_are_not_numbers_are_never_given_out():
    learner = learner_for(noisy_model(NET))
    learner.weights.tensors["bias"][0] = np.nan
    with pytest.raises(DivergedError, match="not numbers"):
        learner.update(games_of(NET), Hyperparameters(lam=0.7, rate=1e-3, replays=0))


def drawn_from(replay):
    games = replay.sample(100, 1, np.random.default_rng(0))
    return [steps_of(replay.store, game).tobytes() for game in games]


def test_replay_holds_the_latest_whole_games():
    games, replay = games_of(NET).split(1), Replay(STEP, capacity=400)
    for game in games * 3:
        replay.add(game)
    fitting = np.cumsum([len(game.steps) for game in games[::-1]]) <= 400
    latest = {game.steps.tobytes() for game, fits in zip(games[::-1], fitting, strict=True) if fits}
    sampled = set(drawn_from(replay))
    assert 1 < len(sampled) < len(games)
    assert sampled == latest
