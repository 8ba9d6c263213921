"""2048's compiled rules against a plain oracle."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.models.stock.value_function import select_features
from tests.games.oracles import slides, text_of, tiles_of, tuples_of

GAME = load_game("2048")
TILES = st.sampled_from([0, 0, 2, 2, 4, 4, 8, 16, 128, 512, 1024, 2048, 16384, 32768])
grids = st.lists(TILES, min_size=16, max_size=16).filter(any)


@settings(max_examples=300)
@given(grids, st.integers(0, 1000))
def test_moves_points_and_the_new_tile_agree(tiles, seed):
    expected, start = slides(tiles), GAME.engine.board(text_of(tiles), seed)
    assert sorted(map(str, start.legal_moves)) == sorted(expected)
    for name, (slid, points) in expected.items():
        board = start.copy()
        board.push_uci(name)
        changes = [pair for pair in zip(slid, tiles_of(board), strict=True) if pair[0] != pair[1]]
        assert changes in ([(0, 2)], [(0, 4)])
        assert board.state.position.points == points
        assert bool(board.state.ending) == (not slides(tiles_of(board)))


def test_a_game_starts_with_two_tiles_anywhere_and_one_in_ten_is_a_four():
    starts = np.array([tiles_of(GAME.engine.board(seed=seed)) for seed in range(4000)])
    assert Counter((starts > 0).sum(axis=1).tolist()) == {2: 4000}
    assert (starts == 4).sum() / 8000 == pytest.approx(0.1, abs=0.012)
    assert (starts > 0).mean(axis=0) == pytest.approx([1 / 8] * 16, abs=0.02)


@given(grids, grids)
def test_two_boards_share_the_weights_of_the_tuples_that_they_share(one, other):
    other = one[:11] + other[11:]
    steps = np.zeros(2, GAME.engine.step)
    for step, tiles in zip(steps, (one, other), strict=True):
        step["state"]["board"] = np.uint64(
            sum(max(tile.bit_length() - 1, 0) << 4 * cell for cell, tile in enumerate(tiles))
        ).view(np.int64)
    active, counts = np.zeros((2, 32), np.int32), np.zeros(2, np.int32)
    GAME.engine.bound(select_features)(steps, active, counts)
    ours = Counter(active[0].tolist()) & Counter(active[1].tolist())
    assert sorted(ours.values()) == sorted((tuples_of(one) & tuples_of(other)).values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2 0 0", "3 tiles"), ("3" + " 0" * 15, "3 is not"), ("0 " * 16, "empty")],
    ids=["short", "three", "empty"],
)
def test_a_wrong_position_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        GAME.engine.board(text)
