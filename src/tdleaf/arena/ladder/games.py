"""Pairs of games from the ladder's own openings."""

import functools
import hashlib
import itertools
import time

import chess
import numpy as np
from safetensors.numpy import load_file

from tdleaf.arena.ladder.rungs import FOLDER, chess_scale, rung_player
from tdleaf.arena.matches.pairs import Pairing
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.errors import TdleafError
from tdleaf.games.chess.rules.notation import to_chess_move
from tdleaf.rating.adaptive import EvalResult
from tdleaf.search.limits import Limit

OPENINGS_FILE = FOLDER / "openings.safetensors"


class LadderGames:
    """For one thread. Its players' memory serves one meeting after another."""

    def __init__(self) -> None:
        nobody = PlayerSpec("random", Limit())
        self._pairing = Pairing(nobody, nobody)

    def play(self, player: PlayerSpec, opponent: PlayerSpec, first: int, pairs: int) -> EvalResult:
        started, counts = time.thread_time(), [0] * 5
        self._pairing.change_players(player, opponent)
        for number in range(first, first + pairs):
            pair = self._pairing.play(number, _opening(number))
            for _, report in pair.forfeits:
                raise TdleafError(f"it cannot be rated, since it forfeited {report}")
            counts[sum(pair.results) + 2] += 1
        return EvalResult(counts, time.thread_time() - started)

    def close(self) -> None:
        self._pairing.close()


@functools.cache
def _openings() -> np.ndarray:
    """Stored, since to find a balanced one takes as long as a game."""
    return load_file(OPENINGS_FILE)["moves"]


def _opening(number: int) -> chess.Board:
    board = chess.Board()
    for move in _openings()[number % len(_openings())].tolist():
        board.push(to_chess_move(move))
    return board.copy(stack=False)


def fingerprint() -> str:
    """Of each rung's moves against the next. If it changes, the stored ratings no longer hold."""
    players, digest = [rung_player(name) for name in chess_scale().rungs], hashlib.sha256()
    referee = Referee()
    for number, pair in enumerate(itertools.pairwise(map(player_for, players))):
        referee.play(*pair, _opening(number))
        digest.update(referee.record.moves[: referee.record.plies].tobytes())
    return digest.hexdigest()[:16]
