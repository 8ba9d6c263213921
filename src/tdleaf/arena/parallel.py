"""Games on several cores. Threads do, since compiled code and engines run without Python's lock."""

import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, TypeVar


class Closable(Protocol):
    def close(self) -> None:
        """Also cuts short what another thread is playing."""


Players = TypeVar("Players", bound=Closable)
Job = TypeVar("Job")
Result = TypeVar("Result")


class Parallel(Generic[Players]):
    """One thread for each set of players."""

    def __init__(self, all_players: Sequence[Players]) -> None:
        self._all_players, self._idle = all_players, queue.SimpleQueue[Players]()
        self._executor = ThreadPoolExecutor(len(all_players))
        for players in all_players:
            self._idle.put(players)

    def map(self, play: Callable[[Players, Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """In order, whichever ends first: short games would bias a test that stops early."""

        def with_free_players(job: Job) -> Result:
            players = self._idle.get()
            try:
                return play(players, job)
            finally:
                self._idle.put(players)

        pending = deque[Future[Result]]()
        for job in jobs:
            pending.append(self._executor.submit(with_free_players, job))
            if len(pending) > 4 * len(self._all_players) or pending[0].done():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        for _ in range(2):  # again at the end, for an engine that was just starting
            for players in self._all_players:
                players.close()
            self._executor.shutdown()
