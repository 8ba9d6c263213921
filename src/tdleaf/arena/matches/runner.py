"""A match: pairs of games on every core, counted in their order."""

import dataclasses
import functools
import itertools
import logging
import queue
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import chess

from tdleaf.arena.matches.journal import open_journal
from tdleaf.arena.matches.pairs import Pairing
from tdleaf.arena.matches.plan import Match
from tdleaf.arena.matches.results import MatchResult, Pair
from tdleaf.arena.openings import openings
from tdleaf.arena.players.identity import contents_of, examine
from tdleaf.errors import TdleafError
from tdleaf.games.chess.formats.books import read_book
from tdleaf.games.chess.formats.pgn_writer import PgnFile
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
            enumerate(openings(book, match.seed)), len(journal.pairs), last
        )
        started = time.monotonic() - result.seconds
        with closing(play_pairs(match, remaining)) as pairs:
            for played in pairs:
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


def play_pairs(
    match: Match, numbered: Iterator[tuple[int, chess.Board]]
) -> Generator[Pair, None, None]:
    """In order, whichever ends first: short games would otherwise bias a test that stops early.

    Threads are enough, because compiled code and outside engines run without Python's lock.
    """
    threads = min(match.threads or usable_cores(), match.pair_count)
    pairings = [Pairing(match.a, match.b, match.pgn is not None) for _ in range(threads)]
    idle = queue.SimpleQueue[Pairing]()
    for pairing in pairings:
        idle.put(pairing)

    def play(number: int, opening: chess.Board) -> Pair:
        pairing = idle.get()
        try:
            return pairing.play(number, opening)
        finally:
            idle.put(pairing)

    executor, pending = ThreadPoolExecutor(threads), deque[Future[Pair]]()
    try:
        for number, opening in numbered:
            pending.append(executor.submit(play, number, opening))
            if len(pending) > 4 * threads or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for _ in range(2):  # again at the end, for an engine that was just starting
            for pairing in pairings:
                pairing.close()
            executor.shutdown()


def _is_hopeless(result: MatchResult) -> bool:
    return sum(map(len, result.forfeits)) == result.games
