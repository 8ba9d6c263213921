"""One Ray actor, and the thread in the driver that keeps it busy and watches it."""

import contextlib
import logging
import threading
import time
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayActorError, RayError, RayTaskError
from ray.util.scheduling_strategies import (
    NodeAffinitySchedulingStrategy,
    PlacementGroupSchedulingStrategy,
)

from tdleaf.cluster.autoscaler import Grant
from tdleaf.cluster.fingerprint import differences
from tdleaf.cluster.jobs import Job, JobQueue
from tdleaf.errors import TdleafError

_IDLE_POLLS = 2  # that find an actor idle while it owes an answer

log = logging.getLogger("tdleaf")


class _Lost(Exception):
    pass


@dataclass(frozen=True)
class Timeouts:
    """In seconds."""

    poll: float = 1
    silence: float = 6  # without an answer to a ping, an actor counts as lost
    placing: float = 60
    compiling: float = 600
    least_patience: float = 3  # before a slow job is also given to another actor


class RayActor:
    """All that a supervisor asks of Ray, so that a test can stand in for it."""

    def __init__(self, worker: Any, node: dict[str, Any], grant: Grant | None = None) -> None:
        """It runs on the CPU of `grant`, which it releases in the end, or else on a free one."""
        self.node_id: str = node["NodeID"]
        self.node_name = f"{node['NodeManagerHostname']} ({node['NodeManagerAddress']})"
        self._grant = grant
        here = (
            PlacementGroupSchedulingStrategy(grant.group)
            if grant
            else NodeAffinitySchedulingStrategy(self.node_id, soft=False)
        )
        self._handle = worker.options(
            num_cpus=1, max_concurrency=3, scheduling_strategy=here
        ).remote()

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self._handle, method).remote(*arguments)

    def get(self, answer: Any, timeout: float) -> Any:
        return ray.get(answer, timeout=timeout)

    def cancel(self, answer: Any) -> None:
        ray.cancel(answer)

    def copy(self, argument: Any) -> Any:
        return ray.put(ray.get(argument)) if isinstance(argument, ray.ObjectRef) else argument

    def kill(self) -> None:
        if ray.is_initialized():
            with contextlib.suppress(RayError):
                ray.kill(self._handle)
        if self._grant:
            self._grant.release()


class ActorSupervisor(threading.Thread):
    def __init__(self, actor: RayActor, jobs: JobQueue, setup: Any, timeouts: Timeouts) -> None:
        super().__init__(daemon=True)
        self.node_id, self.node_name = actor.node_id, actor.node_name
        self.is_placed = self.is_ready = self.is_stopped = False
        self.refusal = ""  # why this supervisor's node must not be used
        self.busy_seconds = 0.0
        self._actor, self._jobs, self._setup, self._timeouts = actor, jobs, setup, timeouts
        self._usual_seconds = 0.0

    def run(self) -> None:
        try:
            self._prepare()
            while self.is_ready and not self.is_stopped:
                self._do_next_job()
        except (_Lost, RayError) as error:
            if self.is_ready and not self.is_stopped:
                log.warning(
                    "An actor on %s %s. Its games are played again.", self.node_name, _fate(error)
                )
        finally:
            self.is_ready = False
            self._actor.kill()

    def _prepare(self) -> None:
        try:
            theirs = self._wait(self._call("fingerprint"), self._timeouts.placing)
            self.is_placed, self.refusal = True, differences(theirs)
            if not self.refusal:
                self._wait(self._call("prepare", self._setup), self._timeouts.compiling)
                self.is_ready = True
        except (RayActorError, RayTaskError) as error:
            if isinstance(error, RayActorError) and not error.actor_init_failed:
                raise
            self.refusal = f"it cannot run tdleaf: {_last_line(error)}"

    def _do_next_job(self) -> None:
        job = self._jobs.take(self._timeouts.poll)
        if job is None:
            return
        started = time.monotonic()
        try:
            job.finish(self._attend(job))
        except RayTaskError as error:
            if isinstance(error.cause, RayError):  # its weights were on their way from a lost node
                self._jobs.retry(job, _last_line(error))
            else:
                cause = error.cause if isinstance(error.cause, TdleafError) else _last_line(error)
                job.fail(TdleafError(f"on {self.node_name}: {cause}"))
        except (_Lost, RayError) as error:
            self._jobs.retry(job, _fate(error))
            raise
        seconds = time.monotonic() - started
        self.busy_seconds += seconds
        self._usual_seconds += 0.3 * (seconds - self._usual_seconds)

    def _attend(self, job: Job) -> Any:
        """Wait for a job's answer. If it is slow, let another actor try it too."""
        answer = self._call(job.method, *job.arguments)
        patience = max(self._timeouts.least_patience, 4 * self._usual_seconds)
        started, is_shared, idle_polls = time.monotonic(), False, 0
        while True:
            with contextlib.suppress(GetTimeoutError):
                return self._actor.get(answer, self._timeouts.poll)
            waited = time.monotonic() - started
            if waited > patience and self._usual_seconds and not is_shared:
                self._jobs.duplicate(job)
                is_shared = True
            if waited > 10 * patience and job.future.done():
                raise _Lost("stalled")
            idle_polls += not self._wait(self._call("is_working"), self._timeouts.silence)
            if idle_polls == _IDLE_POLLS:
                answer, idle_polls = self._send_again(job, answer), _IDLE_POLLS + 1

    def _send_again(self, job: Job, answer: Any) -> Any:
        """Ray may be fetching the weights from a lost node. New copies are on no node but ours."""
        self._actor.cancel(answer)
        return self._call(job.method, *map(self._actor.copy, job.arguments))

    def _call(self, method: str, *arguments: Any) -> Any:
        if self.is_stopped:  # after the shutdown, a call would start a new Ray
            raise _Lost("was dismissed")
        return self._actor.call(method, *arguments)

    def _wait(self, answer: Any, seconds: float) -> Any:
        # Counted in polls, so that a driver that was suspended does not blame its actors.
        for _ in range(round(seconds / self._timeouts.poll)):
            if self.is_stopped:
                break
            with contextlib.suppress(GetTimeoutError):
                return self._actor.get(answer, self._timeouts.poll)
        raise _Lost("stopped answering")


def _fate(error: Exception) -> str:
    return str(error) if isinstance(error, _Lost) else "died"


def _last_line(error: Exception) -> str:
    return str(error).strip().splitlines()[-1][:300]
