"""Games in full, for people: `Trajectories` that have a step for every ply, searched or not."""

from collections.abc import Sequence

import numpy as np

from tdleaf.arena.game_loop import GameRecord
from tdleaf.games.chess.rules.position import POSITION, Position
from tdleaf.games.chess.rules.state import ONGOING, result_for_white
from tdleaf.games.chess.steps import STEP
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.decorators import compiled
from tdleaf.jit.intrinsics import copy_record
from tdleaf.jit.records import record

PLY = record(
    step=STEP,
    move=np.uint16,
    depth=np.uint8,  # 0 if no search of ours chose the move, and then `step` means nothing
)
HEADER = record(
    start=POSITION,
    number=np.int64,
    length=np.int32,  # in plies
    first_move=np.int32,  # its number
    result=np.int8,  # for White
    terminated=np.bool_,
)


def transcript_of(
    played: GameRecord, start: Position, opening: Sequence[int] | np.ndarray, number: int = 0
) -> Trajectories:
    """`opening` holds the moves from `start` to the first of `played`."""
    transcript = Trajectories(np.zeros(len(opening) + played.plies, PLY), np.zeros(1, HEADER))
    transcript.steps["move"][: len(opening)] = opening
    _transcribe(played, start, number, transcript.steps, transcript.episodes)
    return transcript


@compiled
def _transcribe(
    played: GameRecord, start: Position, number: int, plies: np.ndarray, headers: np.ndarray
) -> None:
    header = headers[0]
    copy_record(start, header.start)
    header.number, header.length, header.first_move = number, len(plies), 1
    header.result, header.terminated = result_for_white(played.game), played.game.ending != ONGOING
    for index in range(played.plies):
        ply = plies[len(plies) - played.plies + index]
        copy_record(played.steps[index], ply.step)
        ply.move, ply.depth = played.moves[index], played.depths[index]
