"""Work that waits for an actor. A job may be done twice: the first answer counts."""

import contextlib
import itertools
import queue
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any, Protocol

from tdleaf.errors import TdleafError

_MOST_FAILURES = 20
_MOST_SPARE_COPIES = 2  # of a slow job; if all of them are slow, the job is, and not its actors


class ActorPool(Protocol):
    """What training needs of its actors."""

    @property
    def live_actors(self) -> int: ...

    @property
    def expected_actors(self) -> int:
        """With those that an autoscaler is bringing."""

    @property
    def busy_seconds(self) -> float: ...

    @property
    def repeated_jobs(self) -> int: ...

    def broadcast(self, weights: Any) -> Any:
        """Something that stands for them in a job's arguments."""

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        """Have some actor call a method of `Worker`."""


@dataclass(order=True)
class Job:
    number: int
    method: str = field(compare=False)  # of the worker
    arguments: tuple[Any, ...] = field(compare=False)
    future: Future[Any] = field(compare=False, default_factory=Future)
    failures: int = field(compare=False, default=0)
    spare_copies: int = field(compare=False, default=0)

    def finish(self, result: Any) -> None:
        with contextlib.suppress(InvalidStateError):
            self.future.set_result(result)

    def fail(self, error: Exception) -> None:
        with contextlib.suppress(InvalidStateError):
            self.future.set_exception(error)


class JobQueue:
    """Oldest first, so that a job that is put back goes ahead of those that wait."""

    def __init__(self) -> None:
        self._waiting, self._numbers = queue.PriorityQueue[Job](), itertools.count()
        self.repeated = 0

    def add(self, method: str, *arguments: Any) -> Future[Any]:
        job = Job(next(self._numbers), method, arguments)
        self._waiting.put(job)
        return job.future

    def take(self, timeout: float) -> Job | None:
        try:
            job = self._waiting.get(timeout=timeout)
        except queue.Empty:
            return None
        return None if job.future.done() else job

    def retry(self, job: Job, cause: str) -> None:
        """After an actor has failed on it."""
        job.failures += 1
        if job.failures >= _MOST_FAILURES:
            job.fail(TdleafError(f"{_MOST_FAILURES} actors failed on one batch; the last {cause}"))
        self._put_back(job)

    def duplicate(self, job: Job) -> None:
        """Let another actor race the one that is slow on it."""
        if job.spare_copies < _MOST_SPARE_COPIES:
            job.spare_copies += 1
            self._put_back(job)

    def _put_back(self, job: Job) -> None:
        if not job.future.done():
            self.repeated += 1
            self._waiting.put(job)
