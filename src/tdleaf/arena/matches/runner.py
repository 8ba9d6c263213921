"""A match: pairs of games on every core, counted in their order."""

import dataclasses
import functools
import itertools
import logging
import time
from collections.abc import Callable
from contextlib import closing

from tdleaf.arena.matches.journal import open_journal
from tdleaf.arena.matches.pairs import Pairing
from tdleaf.arena.matches.plan import Match
from tdleaf.arena.matches.results import MatchResult
from tdleaf.arena.openings import openings
from tdleaf.arena.parallel import Parallel
from tdleaf.arena.players.identity import contents_of, examine
from tdleaf.errors import TdleafError
from tdleaf.games.chess.formats.books import read_book
from tdleaf.games.chess.formats.pgn_writer import PgnFile
from tdleaf.games.interface import load_game
from tdleaf.system.garbage import no_full_collections
from tdleaf.system.resources import usable_cores
from tdleaf.system.version import code_digest

_HOPELESS_FORFEITS = 6  # a player who has forfeited all of so many games fails the match

log = logging.getLogger("tdleaf")


def play_match(
    match: Match, on_pair: Callable[[MatchResult], None] = lambda result: None, fresh: bool = False
) -> MatchResult:
    """If the same match was stopped before, it goes on from there, unless `fresh` is set."""
    book = read_book(match.book, match.seed) if match.book else None
    result = MatchResult(match.a.name, match.b.name, match.sprt)
    pgn = PgnFile(match.pgn) if match.pgn else None
    players = examine(match.a), examine(match.b)
    contents = players, match.book and contents_of(match.book), code_digest()
    with open_journal(match.as_given, contents, fresh) as journal:
        for pair in journal.pairs:
            result.add(pair)
        if journal.pairs:
            log.info("Continuing the stopped match after its first %d games.", result.games)
        last = len(journal.pairs) if result.verdict else match.pair_count
        remaining = itertools.islice(
            enumerate(openings(load_game(match.a.game), book, match.seed)), len(journal.pairs), last
        )
        started = time.monotonic() - result.seconds
        threads = range(min(match.threads or usable_cores(), match.pair_count))
        pairings = [Pairing(match.a, match.b, wants_pgn=pgn is not None) for _ in threads]
        with closing(Parallel(pairings)) as parallel, no_full_collections():
            for played in parallel.map(lambda pairing, job: pairing.play(*job), remaining):
                pair = dataclasses.replace(played, ended_at=time.monotonic() - started)
                if pgn:
                    pgn.add(pair.pgn, then=functools.partial(journal.add, pair))
                else:
                    journal.add(pair)
                result.add(pair)
                for _, report in pair.forfeits:
                    log.warning("Forfeit in %s", report)
                on_pair(result)
                if result.verdict or (result.games >= _HOPELESS_FORFEITS and _is_hopeless(result)):
                    break
        journal.discard()
    if _is_hopeless(result):
        raise TdleafError(f"no game was finished. In {max(result.forfeits, key=len)[-1]}")
    return result


def _is_hopeless(result: MatchResult) -> bool:
    return sum(map(len, result.forfeits)) == result.games
