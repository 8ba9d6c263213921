"""The rules of 2048 and backgammon, written as plainly as they can be."""

import itertools
from collections import Counter

import numpy as np

TURNS_TO_FACE_LEFT = {"left": 0, "up": 1, "right": 2, "down": 3}
TUPLES = ("012345", "456789", "012456", "45689a")


def text_of(tiles):
    return " ".join(map(str, tiles))


def tiles_of(board):
    return [int(tile) for tile in board.fen().split()]


def slides(tiles):
    """Each legal move of 2048, with the tiles that it leaves and the points that it earns."""
    moves = {}
    for name, turns in TURNS_TO_FACE_LEFT.items():
        rows, points = [], 0
        for row in np.rot90(np.reshape(tiles, (4, 4)), turns).tolist():
            waiting, slid = [tile for tile in row if tile], []
            while waiting:
                tile = waiting.pop(0)
                if waiting[:1] == [tile] and tile < 32768:
                    tile += waiting.pop(0)
                    points += tile
                slid.append(tile)
            rows.append(slid + [0] * (4 - len(slid)))
        after = np.rot90(rows, -turns).ravel().tolist()
        if after != list(tiles):
            moves[name] = after, points
    return moves


def tuples_of(tiles):
    large = sorted({tile for tile in tiles if tile >= 1024})
    grid = np.reshape([1024 << large.index(t) if t in large else t for t in tiles], (4, 4))
    views = [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
    return Counter(
        (cells, *(view[int(cell, 16)] for cell in cells))
        for cells, view in itertools.product(TUPLES, views)
    )


def plays(own, other, dice):
    """The backgammon positions that a roll can lead to. A side is 24 points, and then its bar."""
    high, low = max(dice), min(dice)
    orders = [[high] * 4] if high == low else [[high, low], [low, high]]
    ends = [end for order in orders for end in _ends(tuple(own), tuple(other), order, ())]
    most = max((len(used), sum(used)) for used, _ in ends)
    return {position for used, position in ends if (len(used), sum(used)) == most}


def _ends(own, other, dice, used):
    yield used, (own, other)
    if not dice:
        return
    last = max((point for point in range(25) if own[point]), default=0)
    for source in [24] if own[24] else [point for point in range(24) if own[point]]:
        mine, theirs, target = list(own), list(other), source - dice[0]
        mine[source] -= 1
        if target >= 0 and other[23 - target] < 2:
            mine[target] += 1
            theirs[23 - target], theirs[24] = 0, other[24] + other[23 - target]
        elif not (last < 6 and (target == -1 or (target < 0 and source == last))):
            continue
        yield from _ends(tuple(mine), tuple(theirs), dice[1:], (*used, dice[0]))
