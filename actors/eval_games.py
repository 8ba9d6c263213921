"""Short matches between two models, which measure a run and teach it nothing."""

import time

from tdleaf.actors.specs import EvalResult, EvalSpec
from tdleaf.arena.matches.pairs import Pairing
from tdleaf.arena.openings import openings
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.models.interface import Model
from tdleaf.search.limits import Limit


def play_eval_games(spec: EvalSpec, model: Model, opponent: Model) -> EvalResult:
    started, limit, pairs = time.thread_time(), Limit(nodes=spec.nodes), [0] * 5
    pairing = Pairing(PlayerSpec("model", limit, model), PlayerSpec("opponent", limit, opponent))
    for number, opening in zip(range(spec.pairs), openings(None, spec.seed), strict=False):
        pairs[sum(pairing.play(number, opening).results) + 2] += 1
        if (time.thread_time() - started) * (number + 2) / (number + 1) > spec.cpu_seconds:
            break
    return EvalResult(pairs, time.thread_time() - started)
