import chess
import numpy as np
import pytest
from hypothesis import given

from tdleaf.models.interface import Model
from tdleaf.models.nnue.architecture import Nnue
from tdleaf.models.sizes import MAX_ATTACK_WIDTH, MAX_WIDTH
from tdleaf.models.tables.architecture import by_piece, material_model
from tdleaf.search.searcher import Searcher
from tests.helpers import LINEAR, NET, SHAPES, SPLINE, boards, noisy_model

KING_BUCKETS = [[0, 0, 1, 1], [2] * 4] + [[3] * 4] * 6


def net_by_the_book(model, board):
    """docs/formats.md, in floats."""
    tensors, halves = model.tensors, []
    for colour in (board.turn, not board.turn):
        seen = board if colour == chess.WHITE else board.mirror()
        if chess.square_file(seen.king(chess.WHITE)) >= 4:
            seen = seen.transform(chess.flip_horizontal)
        king, buckets = seen.king(chess.WHITE), model.architecture.king_buckets
        bucket = KING_BUCKETS[king // 8][king % 8] if buckets > 1 else 0
        rows = [
            ((2 * (piece.piece_type - 1) + (not piece.color)) * 64 + square) * buckets + bucket
            for square, piece in seen.piece_map().items()
        ]
        accumulators = tensors["bias"] + tensors["inputs"][rows].sum(axis=0, dtype=int)
        halves.append(np.clip(accumulators / 255, 0, 1) ** 2)
    bucket = (board.piece_count() - 1) * model.architecture.output_buckets // 32
    return 400 * np.sum(halves * (tensors["outputs"][bucket] / 512)) + tensors["offsets"][bucket]


def spline_by_the_book(model, board):
    tables, pieces = by_piece(model.tensors["inputs"])[:, 0].astype(int), board.piece_map()
    phase = min(sum((0, 1, 1, 2, 4, 0)[piece.piece_type - 1] for piece in pieces.values()), 24)
    knots = sum(
        tables[piece.piece_type - 1, square if piece.color else chess.square_mirror(square)]
        * (1 if piece.color == board.turn else -1)
        for square, piece in pieces.items()
    )
    return np.interp(phase, np.linspace(0, 24, len(knots)), knots) + model.tensors["offsets"][0]


@pytest.mark.parametrize(
    ("shape", "reference"),
    [(NET, net_by_the_book), (LINEAR, spline_by_the_book), (SPLINE, spline_by_the_book)],
)
def test_evaluation_is_as_documented(shape, reference):
    model = noisy_model(shape)
    searcher = Searcher(model)

    @given(boards)
    def check(board):
        assert searcher.evaluate(board) == pytest.approx(reference(model, board), abs=1.01)

    check()


@pytest.mark.parametrize("shape", SHAPES)
def test_both_colours_are_judged_alike(shape):
    searcher = Searcher(noisy_model(shape))

    @given(boards)
    def check(board):
        assert searcher.evaluate(board) == searcher.evaluate(board.mirror())

    check()


def test_material():
    assert (
        Searcher(material_model()).evaluate(chess.Board("3qk3/8/8/8/8/8/P7/RN2K3 b - - 0 1")) == 0
    )
    assert (
        Searcher(material_model()).evaluate(chess.Board("4k3/8/8/8/8/8/P7/2B1K3 b - - 0 1")) == -400
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_weights_overflow_nothing(sign):
    shape = Nnue(kind="net", width=MAX_WIDTH, attack_width=MAX_ATTACK_WIDTH)
    tensors = {
        name: np.full(spec.dimensions, spec.limit, np.int16) for name, spec in shape.tensors.items()
    }
    tensors["outputs"] *= sign
    assert Searcher(Model(shape, tensors)).evaluate(chess.Board()) == sign * 20_000

    tables = material_model()
    by_piece(tables.tensors["inputs"])[:, 0] = sign * LINEAR.tensors["inputs"].limit
    sixteen_against_one = chess.Board("4k3/8/8/8/8/8/PPPPPPPP/RNBQKBNR w - - 0 1")
    assert Searcher(tables).evaluate(sixteen_against_one) == sign * 20_000


def test_weights_beyond_the_limit_make_no_model():
    tensors = noisy_model(NET).tensors
    tensors["inputs"][5, 5] = 993
    with pytest.raises(ValueError, match="beyond ±992"):
        Model(NET, tensors)
