"""What format version 1 wrote must always open. Never write `samples/v1` again."""

import shutil
from pathlib import Path

import chess
import pytest

import tdleaf
from tests.helpers import TESTS, summary_of

SAMPLES = TESTS / "samples" / "v1"
BOARD = chess.Board("r1bqk2r/pp3ppp/2n5/3p4/8/5N2/PP3PPP/R2QKB1R b KQkq - 0 9")


@pytest.mark.parametrize(
    ("name", "score"), [("net.safetensors", -38), ("run", -3), ("tables.json", -3)]
)
def test_models_evaluate_as_they_did(name, score):
    assert tdleaf.load_model(SAMPLES / name).evaluate(BOARD) == score


def test_a_run_goes_on_with_all_of_its_state():
    folder = Path(shutil.copytree(SAMPLES / "run", "run"))
    before = summary_of(folder)
    # With nothing more learned, the weights are those that the checkpoint held.
    frozen = {"optimiser.rate": 0, "optimiser.average": 0.0}
    after = tdleaf.resume(folder, games=8, actors=1, settings=frozen).summary
    assert (after["resumed_from_games"], after["games"]) == (before["games"], 8)
    assert after["positions"] > before["positions"]
    assert after["weights_sha256"] == before["weights_sha256"]
