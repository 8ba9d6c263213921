"""Short matches between two models, which measure a run and teach it nothing."""

import math
import time
from dataclasses import dataclass

from arena.contestants import Contestant
from arena.limits import Limit
from arena.openings import openings
from arena.pairs import Pairing
from engine.model import Model


@dataclass(frozen=True)
class Contest:
    seed: int
    nodes: int
    pairs: int
    cpu_seconds: float = math.inf  # it ends early once this is spent, though never before one pair


@dataclass(frozen=True)
class Contested:
    pairs: list[int]  # how many scored 0, ½, 1, 1½ and 2 for the model
    cpu_seconds: float


def play_contest(contest: Contest, model: Model, opponent: Model) -> Contested:
    started, limit, pairs = time.thread_time(), Limit(nodes=contest.nodes), [0] * 5
    pairing = Pairing(Contestant("model", limit, model), Contestant("opponent", limit, opponent))
    for number, opening in zip(range(contest.pairs), openings(None, contest.seed), strict=False):
        pairs[sum(pairing.play(number, opening).results) + 2] += 1
        if (time.thread_time() - started) * (number + 2) / (number + 1) > contest.cpu_seconds:
            break
    return Contested(pairs, time.thread_time() - started)
