"""What format version 1 wrote must always open. Never write `samples/v1` again."""

import shutil
from pathlib import Path

import chess
import numpy as np
import pytest

import tdleaf
from tdleaf.config.sources import Source
from tdleaf.games.chess.steps import STEP
from tdleaf.models.lookup import read_model
from tdleaf.training.inline import run_inline
from tdleaf.training.run import resumed_run
from tests.helpers import TESTS

SAMPLES = TESTS / "samples" / "v1"
BOARD = chess.Board("r1bqk2r/pp3ppp/2n5/3p4/8/5N2/PP3PPP/R2QKB1R b KQkq - 0 9")


def with_rewards(tensor):
    steps = tensor.copy().view(STEP)
    steps["reward"] = 1
    return steps.view(np.uint8)


DAMAGE = {"adam.": np.zeros_like, "steps": np.zeros_like, "replay.steps": with_rewards}


@pytest.mark.parametrize(
    ("name", "score"), [("net.safetensors", -38), ("run", -3), ("tables.json", -3)]
)
def test_models_evaluate_as_they_did(name, score):
    assert tdleaf.load_model(SAMPLES / name).evaluate(BOARD) == score


def continued(name, damage=None):
    """The weights after four more games, from the sample's checkpoint less some of its tensors."""
    folder = Path(shutil.copytree(SAMPLES / "run", name))
    run = resumed_run(folder, [Source("the test", {"games": 8})])
    for key, tensor in run.checkpoint.learner.items():
        if damage and key.startswith(damage):
            run.checkpoint.learner[key] = DAMAGE[damage](tensor)
    summary = run_inline(run)
    assert (summary["resumed_from_games"], summary["games"]) == (4, 8)
    return np.concatenate([tensor.ravel() for tensor in read_model(folder).tensors.values()])


def test_a_run_goes_on_as_version_1_would_have():
    """`continued.safetensors` is what version 1 made of `tdleaf resume run --games 8`."""
    model = read_model(SAMPLES / "continued.safetensors")
    expected = np.concatenate([tensor.ravel() for tensor in model.tensors.values()])

    def distance(weights):  # another CPU may round a few weights the other way
        return np.mean(weights != expected)

    assert distance(continued("whole")) < 0.01
    for number, damage in enumerate(DAMAGE):
        assert distance(continued(str(number), damage)) > 0.05, damage
