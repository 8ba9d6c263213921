"""Work that waits for an actor. A job may be done twice: the first answer counts."""

import contextlib
import itertools
import queue
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any, Protocol

from engine.errors import TdleafError
from engine.model import Model

_MOST_ATTEMPTS = 20


class Workforce(Protocol):
    """What training needs of its actors."""

    @property
    def live_actors(self) -> int: ...

    @property
    def busy_seconds(self) -> float: ...

    @property
    def repeated_jobs(self) -> int: ...

    def broadcast(self, model: Model) -> Any:
        """Something that stands for the model in a job's arguments."""

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        """Have some actor call a method of `Worker`."""


@dataclass(order=True)
class Job:
    number: int
    method: str = field(compare=False)  # of the worker
    arguments: tuple[Any, ...] = field(compare=False)
    future: Future[Any] = field(compare=False, default_factory=Future)
    attempts: int = field(compare=False, default=1)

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

    def repeat(self, job: Job, cause: str) -> None:
        if job.future.done():
            return
        job.attempts += 1
        self.repeated += 1
        if job.attempts > _MOST_ATTEMPTS:
            job.fail(TdleafError(f"{_MOST_ATTEMPTS} actors failed on one batch; the last {cause}"))
        else:
            self._waiting.put(job)
