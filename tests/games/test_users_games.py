"""A game from a user's file: what `tdleaf check` says of it."""

from pathlib import Path

import pytest

import tdleaf
from tests.helpers import EXAMPLES, ROOT

NIM = (ROOT / "docs" / "your_game.md").read_text("utf-8").split("```python\n")[1].split("```")[0]


def test_a_sound_game_passes():
    Path("nim.py").write_text(NIM)
    assert "drew 0%" in (found := tdleaf.check_game("nim.py"))
    assert found.endswith("searched by alpha-beta.")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("MOVES = 3\n", "", "defines no MOVES"),
        ("def is_over", "def over", "is_over"),
        ('"left", np.int8', '"left", object', "fields of numbers"),
        ("FEATURES = 22", "FEATURES = 21", "features gave 21, but FEATURES is 21, at the start"),
        ("moves[move] = move", "moves[move] = 0", "gave a move twice"),
        ("moves[move] = move", "moves[move + 1] = move", "line 18.*IndexError"),
        ("return state.left == 0\n", "return False\n", "gave none.*after the moves|play returned"),
        ("1 if state.left == 0 else 0", "1", "only the last move has a reward"),
        ("return state.turn", "return open('x')", "line 13.*Numba cannot compile player"),
        ("    return 1\n", "    state.turn = 1\n    return 1\n", "features changed the state"),
    ],
)
def test_a_fault_is_named(right, wrong, cause):
    assert NIM.count(right) == 1
    Path("nim.py").write_text(NIM.replace(right, wrong))
    with pytest.raises(tdleaf.PluginError, match=f"nim.py.*({cause})"):
        tdleaf.check_game("nim.py")


def test_connect_four_is_short_and_random_play_favours_the_first_player():
    assert len((EXAMPLES / "connect_four.py").read_text().splitlines()) <= 120
    found = tdleaf.check_game(EXAMPLES / "connect_four.py")
    assert "of 21 plies" in found
    assert 52 <= int(found.split("won ")[1][:2]) <= 60
