"""The actors: one on each free CPU and each that an autoscaler brings, and replaced when lost."""

import logging
import threading
import time
from collections import Counter
from concurrent.futures import Future
from typing import Any, ClassVar, Self, TypeAlias

import ray
from ray.exceptions import RayError

from tdleaf.cluster.autoscaler import CpuRequest, Grant
from tdleaf.cluster.capacity import NO_CPU_SECONDS, NO_FREE_CPU
from tdleaf.cluster.fingerprint import fingerprint
from tdleaf.cluster.internals import free_cpus_by_node
from tdleaf.cluster.jobs import JobQueue
from tdleaf.cluster.options import MAX_ACTORS
from tdleaf.cluster.supervisor import ActorSupervisor, RayActor, Timeouts
from tdleaf.errors import TdleafError

Nodes: TypeAlias = dict[str, dict[str, Any]]  # the live ones, by id

_SURVEY_SECONDS = 1
_POLL_SECONDS = 0.05
_PLACING_SECONDS = 120
_LATECOMER_SECONDS = 120  # after the first actor: twice the time that a node takes to compile
_QUIET_SECONDS = 5  # of waiting for them, before the user is told

log = logging.getLogger("tdleaf")


class RayActorPool:
    # Ray is slow to show a CPU as taken, so the pools of a process take turns and count each other.
    _open: ClassVar[list["RayActorPool"]] = []
    _turn = threading.Lock()

    def __init__(
        self, worker: type, setup: Any, max_actors: int | None = None, *, may_rent: bool = True
    ) -> None:
        """`worker` is the class of each actor, and `setup` is what its `prepare` takes.

        An autoscaler is asked for `max_actors` CPUs if `may_rent`, and otherwise for one at most.
        """
        self._jobs = JobQueue()
        self._setup, self._most = setup, max_actors or MAX_ACTORS
        self._wanted = max_actors if max_actors and may_rent else 1
        self._worker: Any = ray.remote(worker)
        self._supervisors: list[ActorSupervisor] = []
        self._request = CpuRequest()
        self._refused: dict[str, str] = {}  # by node
        self._has_found_a_cpu = False
        self._is_settled = False  # whether another survey would find nothing new
        self._first_ready_at: float | None = None
        self._busy_seconds_of_the_lost = 0.0
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep_filled, daemon=True)

    def __enter__(self) -> Self:
        fingerprint()  # or every supervisor would work it out at once
        self._open.append(self)
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._open.remove(self)
        self._keeper.join(2 * _SURVEY_SECONDS)
        for supervisor in self._supervisors:
            supervisor.is_stopped = True
        deadline = time.monotonic() + 1.5
        for supervisor in self._supervisors:
            supervisor.join(max(deadline - time.monotonic(), 0))

    @property
    def expected_actors(self) -> int:
        """`max_actors` if the cluster has that many or is growing to it, and else the live ones."""
        is_coming = self._wanted == self._most and self._request.may_bring_all
        return self._most if is_coming or len(self._supervisors) == self._most else self.live_actors

    @property
    def live_actors(self) -> int:
        return sum(supervisor.is_ready for supervisor in self._supervisors)

    @property
    def busy_seconds(self) -> float:
        return self._busy_seconds_of_the_lost + sum(
            supervisor.busy_seconds for supervisor in self._supervisors
        )

    @property
    def repeated_jobs(self) -> int:
        return self._jobs.repeated

    def wait_until_ready(self, stop: threading.Event | None = None) -> None:
        """For the first actor, and then for those on the nodes that exist. `stop` cuts it short."""
        stop = stop or threading.Event()
        self._wait_for_the_first(stop)
        self._wait_for_latecomers(stop)

    def broadcast(self, weights: Any) -> Any:
        """Each node fetches it once."""
        return ray.put(weights)

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        return self._jobs.add(method, *arguments)

    def _wait_for_the_first(self, stop: threading.Event) -> None:
        last_hope = time.monotonic()
        while not self.live_actors and not stop.wait(_POLL_SECONDS):
            supervisors = self._supervisors
            if self._request.may_bring_any or any(each.is_placed for each in supervisors):
                last_hope = time.monotonic()
            patience = 3 * _SURVEY_SECONDS if self._refused else NO_CPU_SECONDS
            if time.monotonic() - last_hope > (_PLACING_SECONDS if supervisors else patience):
                if not self._has_found_a_cpu:
                    raise TdleafError(NO_FREE_CPU)
                causes = " ".join(self._refused.values()) or "`ray status` may show why."
                raise TdleafError(f"no actor could be started. {causes}")

    def _wait_for_latecomers(self, stop: threading.Event) -> None:
        """Not for nodes that join meanwhile, or a growing cluster would never start."""
        since, is_told = self._first_ready_at or time.monotonic(), False
        nodes = {supervisor.node_id for supervisor in self._supervisors}
        while not stop.is_set():
            late = [
                supervisor
                for supervisor in self._supervisors
                if supervisor.node_id in nodes and supervisor.is_alive() and not supervisor.is_ready
            ]
            if self._is_settled and not late:
                return
            waited = time.monotonic() - since
            names = ", ".join(sorted({supervisor.node_name for supervisor in late})[:5])
            if waited > _LATECOMER_SECONDS:
                if late:
                    log.warning("Going on without the actors on %s, until they are ready.", names)
                return
            if late and waited > _QUIET_SECONDS and not is_told:
                log.info("Waiting for actors to start or compile on %s.", names)
                is_told = True
            stop.wait(_POLL_SECONDS)

    def _keep_filled(self) -> None:
        try:
            while not self._closed.is_set():
                self._forget_lost_actors()
                if self.live_actors and self._first_ready_at is None:
                    self._first_ready_at = time.monotonic()
                try:
                    if len(self._supervisors) < self._most:
                        self._survey()
                except RayError as error:
                    log.debug("The head did not answer: %s", error)
                self._closed.wait(_SURVEY_SECONDS)
        finally:
            self._request.withdraw()

    def _survey(self) -> None:
        """Actors and pending CPUs together are never more than the pool may have."""
        nodes = {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}
        for grant in self._request.take_grants(nodes):
            self._start_actor(nodes[grant.node_id], grant)
        if not self._request.pending:  # or it would be racing us for the same CPUs
            self._fill_free_cpus(nodes)
        is_placing = not all(supervisor.is_placed for supervisor in self._all_supervisors())
        missing = self._wanted - len(self._supervisors)
        if not nodes.keys().isdisjoint(self._refused):  # more nodes would be just as unfit
            missing = 0
        elif is_placing:  # a new request could take the CPU that an actor is on its way to
            missing = min(missing, self._request.pending)
        self._request.ask_for(missing)
        is_full = len(self._supervisors) == self._most
        self._is_settled = is_full or not (is_placing or self._request.is_unanswered)

    def _forget_lost_actors(self) -> None:
        empty = [supervisor for supervisor in self._supervisors if not supervisor.is_alive()]
        for supervisor in empty:
            self._busy_seconds_of_the_lost += supervisor.busy_seconds
            if supervisor.refusal and supervisor.node_id not in self._refused:
                self._refused[supervisor.node_id] = (
                    f"Node {supervisor.node_name} is refused: {supervisor.refusal}."
                )
                log.warning("%s", self._refused[supervisor.node_id])
        self._supervisors = [
            supervisor for supervisor in self._supervisors if supervisor not in empty
        ]

    def _fill_free_cpus(self, nodes: Nodes) -> None:
        with self._turn:
            vacancies = self._vacancies(nodes)
            for node_id in vacancies[: self._most - len(self._supervisors)]:
                self._start_actor(nodes[node_id])

    def _vacancies(self, nodes: Nodes) -> list[str]:
        """The node of each free CPU, in the order that spreads the actors evenly."""
        supervisors = self._all_supervisors()
        ours = Counter(supervisor.node_id for supervisor in supervisors)
        unplaced = Counter(each.node_id for each in supervisors if not each.is_placed)
        vacancies = []
        for node_id, cpus in free_cpus_by_node().items():
            if node_id in nodes and node_id not in self._refused:
                size = int(nodes[node_id]["Resources"].get("CPU", 0))
                free = min(cpus - unplaced[node_id], size - ours[node_id])
                vacancies += [(ours[node_id] + index, node_id) for index in range(free)]
        return [node_id for _, node_id in sorted(vacancies)]

    def _all_supervisors(self) -> list[ActorSupervisor]:
        return [supervisor for pool in list(self._open) for supervisor in pool._supervisors]

    def _start_actor(self, node: dict[str, Any], grant: Grant | None = None) -> None:
        if self._closed.is_set():
            if grant:
                grant.release()
            return
        actor = RayActor(self._worker, node, grant)
        supervisor = ActorSupervisor(actor, self._jobs, self._setup, Timeouts())
        supervisor.start()
        self._supervisors, self._has_found_a_cpu = [*self._supervisors, supervisor], True
