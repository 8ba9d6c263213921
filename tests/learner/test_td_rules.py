"""The rules on plain arrays, against worked examples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdleaf import InputError, lambda_returns, n_step_returns, tabular_td_lambda

numbers, fractions = st.floats(-1, 1), st.floats(0, 1)
episodes = st.lists(st.tuples(numbers, numbers), min_size=1, max_size=12).map(
    lambda steps: np.array(steps).T
)


@pytest.mark.parametrize(
    ("lam", "expected"),
    [(0, 0.85), (0.3, 0.848985), (0.7, 1.140203), (0.95, 1.559535), (1, 1.6699)],
)
def test_lambda_return(lam, expected):
    returns = lambda_returns([0.4, -0.2, 0.8, 1.1], [0.5, 0.5, 0.5, 0], lam=lam, gamma=0.9)
    assert returns[0] == pytest.approx(expected, abs=1e-6)


def test_two_step_returns():
    returns = n_step_returns([1, 2, 4], [10, 20, 40], n=2, gamma=0.5)
    assert returns.tolist() == [1 + 1 + 5, 2 + 2 + 10, 4 + 20]


@given(episodes, st.integers(1, 14), fractions)
def test_n_step_returns_are_their_definition(episode, n, gamma):
    rewards, next_values = episode
    for t, found in enumerate(n_step_returns(rewards, next_values, n=n, gamma=gamma)):
        terms = [*rewards[t : t + n], next_values[t : t + n][-1]]
        assert found == pytest.approx(
            sum(gamma**k * term for k, term in enumerate(terms)), abs=1e-9
        )


def test_states_that_are_not_visited_keep_their_values():
    before = np.array([0.9, 0.5, 0.7, 0.5])
    values, traces = tabular_td_lambda(before, [3, 1], [0, 1], alpha=0.1, lam=0.5)
    assert values == pytest.approx([0.9, 0.55, 0.7, 0.525])
    assert (traces.tolist(), before.tolist()) == ([0, 1, 0, 0.5], [0.9, 0.5, 0.7, 0.5])


def test_tabular_traces():
    values, traces = tabular_td_lambda(
        [0.2, 0.4, 0.1], [0, 1, 0, 2], [0.3, 0.1, 0.7], alpha=0.15, lam=0.7, gamma=0.9
    )
    assert values == pytest.approx([0.373843, 0.441067, 0.1], abs=1e-6)
    assert traces == pytest.approx([1.3969, 0.63, 0])


def test_the_end_of_an_episode_is_worth_nothing():
    values, _ = tabular_td_lambda([0.5, 0.5], [0], [1], alpha=0.1, lam=0.7)
    assert values == pytest.approx([0.55, 0.5])


@given(episodes, fractions)
def test_lambda_0_is_td_0(episode, gamma):
    rewards, next_values = episode
    assert lambda_returns(*episode, lam=0, gamma=gamma) == pytest.approx(
        rewards + gamma * next_values
    )


@given(episodes, fractions)
def test_lambda_1_is_monte_carlo(episode, gamma):
    rewards, next_values = episode
    next_values[-1] = 0
    discounted = [sum(r * gamma**k for k, r in enumerate(rewards[t:])) for t in range(len(rewards))]
    assert lambda_returns(rewards, next_values, lam=1, gamma=gamma) == pytest.approx(discounted)


@given(episodes, fractions, fractions)
def test_the_lambda_return_mixes_the_n_step_returns(episode, lam, gamma):
    steps = episode.shape[1]
    shares = [(1 - lam) * lam**k for k in range(steps - 1)] + [lam ** (steps - 1)]
    mixed = sum(
        share * n_step_returns(*episode, n=n, gamma=gamma) for n, share in enumerate(shares, 1)
    )
    assert lambda_returns(*episode, lam=lam, gamma=gamma) == pytest.approx(mixed, abs=1e-9)


def test_an_empty_episode_has_no_returns():
    assert len(lambda_returns([], [], lam=0.5)) == len(n_step_returns([], [], n=3)) == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lambda_returns([1, 2], [0], lam=0.5), "2 rewards but 1"),
        (lambda: lambda_returns([1], [0], lam=1.5), "lam = 1.5"),
        (lambda: lambda_returns([[1]], [[0]], lam=1), "flat"),
        (lambda: n_step_returns([1], [0], n=0), "n = 0"),
        (lambda: tabular_td_lambda([0], [0, 1], [1], alpha=0.1, lam=0), "from 0 to 0"),
        (lambda: tabular_td_lambda([0], [0], [1, 1], alpha=0.1, lam=0), "as many states"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
