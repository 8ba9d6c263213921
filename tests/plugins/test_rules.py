"""Rules of the user's own."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import tdleaf
from tdleaf.learner.target_functions import apply, target_function
from tdleaf.plugins.allowed import allow_function
from tests.helpers import EXAMPLES, ROOT

SMALL = {"model.kind": "linear", "replay.positions": 10_000, "optimiser.games": 4}
CAUGHT = []  # which Numba cannot compile


@functools.cache
def games():
    return tdleaf.selfplay("material", games=8, depth=1)


def learned(target, threads=1):
    settings = SMALL | {"td.target": target, "learner.shards": 4, "learner.threads": threads}
    learner = tdleaf.Learner(settings=settings)
    learner.update(games(), lam=0.6)
    return learner.weights["inputs"]


def test_the_lambda_return_as_a_plug_in_is_compiled_and_learns_the_same(caplog):
    assert learned(f"{EXAMPLES}/rule.py:targets") == pytest.approx(learned("lambda"), abs=1e-6)
    assert caplog.text == ""
    assert learned(f"{EXAMPLES}/rule.py:clipped") != pytest.approx(learned("lambda"), abs=1e-4)


def test_a_rule_that_does_not_compile_still_runs_on_any_threads(caplog):
    def spied(rewards, next_values, lam):
        CAUGHT.append(len(rewards))
        return tdleaf.lambda_returns(rewards, next_values, lam=lam)

    assert learned(spied, threads=3) == pytest.approx(learned("lambda"), abs=1e-6)
    assert re.search(r"cannot compile it.*test_rules\.py, line \d+", caplog.text)
    assert CAUGHT


def test_a_function_is_compiled_afresh_each_time_that_it_is_given():
    shift = np.zeros(1)

    def rule(values, *, n):
        return values + n + shift[0]

    def targets():
        function, ones = target_function(str(allow_function(rule))), np.ones(2)
        assert function.address
        return apply(function, 0 * ones, ones, ones, 0.5, 1.0, 3).tolist()

    assert targets() == [4, 4]
    shift[0] = 10
    assert targets() == [14, 14]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise ValueError('no')", r", line 3: ValueError: no"),
        ("return values + values[1000]", r", line 3: IndexError"),
        ("return values[1:]", r": rule returned the shape \(\d+,\), but \d+ rewards"),
        ("return np.stack((values, values))", r": rule returned the shape \(2, \d+\)"),
        ("values += 1", r": rule returned None"),
        ("return np.log(values - 2)", r": rule returned nan as the target of step 0"),
        ("return values +", r", line 3: invalid syntax"),
    ],
)
def test_a_faulty_rule_is_named(body, message):
    Path("bad.py").write_text(f"import numpy as np\ndef rule(values):\n    {body}\n")
    with pytest.raises(tdleaf.PluginError, match=rf"^bad\.py{message}"):
        learned("bad.py:rule", threads=3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"td.target": "mine.py"}, "FILE.py:FUNCTION"),
        ({"td.target": "gone.py:rule"}, "td.target: gone.py: No such file"),
        ({"td.target": "mine.py:other"}, "mine.py: it defines no function other"),
        ({"td.target": "mine.py:odd"}, "odd takes lambd, but may take rewards, values"),
        ({"td.target": "mine.py:rule", "td.lambda": 0.5}, "td.lambda has no effect"),
        ({"td.rule": "rootstrap", "td.lambda": 0.5}, "td.lambda has no effect"),
    ],
)
def test_a_slip_is_refused_before_training(settings, message):
    Path("mine.py").write_text("def rule(values): return values\ndef odd(lambd): pass\n")
    with pytest.raises(tdleaf.InputError, match=message):
        tdleaf.train(settings=settings)


def test_the_tutorials_rule_compiles_and_caps_each_error(caplog):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    Path("my_rule.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    settings = {"td.target": "my_rule.py:targets", "td.lambda": 0}
    Path("game.pgn").write_text("1. e4 e5 2. Qh5 Nc6 3. Qxe5+ Nxe5 1-0")
    moves = tdleaf.explain("material", pgn="game.pgn", settings=settings).moves
    errors = np.array([move.td_error for move in moves])
    assert np.abs(errors).max() > 0.5
    assert [move.target - move.value for move in moves] == pytest.approx(errors.clip(-0.5, 0.5))
    assert caplog.text == ""
