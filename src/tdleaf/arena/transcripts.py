"""Games in full, for people: `Trajectories` that have a step for every ply, searched or not."""

import functools
from collections.abc import Sequence

import numpy as np

from tdleaf.arena.game_loop import GameRecord
from tdleaf.games.engine import Engine
from tdleaf.games.hooks import ONGOING, Position, points
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record
from tdleaf.jit.records import record


def transcript_of(
    engine: Engine,
    played: GameRecord,
    start: Position,
    opening: Sequence[int] | np.ndarray,
    number: int = 0,
) -> Trajectories:
    """`opening` holds the moves from `start` to the first of `played`."""
    ply, header = _records(engine)
    transcript = Trajectories(np.zeros(len(opening) + played.plies, ply), np.zeros(1, header))
    transcript.steps["move"][: len(opening)] = opening
    engine.bound(_transcribe)(played, start, number, transcript.steps, transcript.episodes)
    return transcript


@functools.cache
def _records(engine: Engine) -> tuple[np.dtype, np.dtype]:
    ply = record(
        step=engine.step,
        move=engine.state["moves"].base,
        depth=np.uint8,  # 0 if no search of ours chose the move, and then `step` means nothing
    )
    header = record(
        start=engine.state["position"],
        number=np.int64,
        length=np.int32,  # in plies
        first_move=np.int32,  # its number
        result=np.int8,  # for the first player
        terminated=np.bool_,
    )
    return ply, header


@compiled
def _transcribe(
    played: GameRecord, start: Position, number: int, plies: np.ndarray, headers: np.ndarray
) -> None:
    header = headers[0]
    copy_record(start, header.start)
    header.number, header.length, header.first_move = number, len(plies), 1
    header.result, header.terminated = np.sign(points(played.game)), played.game.ending != ONGOING
    for index in range(played.plies):
        ply = plies[len(plies) - played.plies + index]
        copy_record(played.steps[index], ply.step)
        ply.move, ply.depth = played.moves[index], played.depths[index]
