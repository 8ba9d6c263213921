"""The actors: as many as there are free CPUs, spread over the nodes, and replaced when lost."""

import logging
import threading
import time
from collections import Counter
from concurrent.futures import Future
from typing import Any, Self

import ray
from ray.exceptions import RayError

from tdleaf.cluster.internals import free_cpus_by_node
from tdleaf.cluster.jobs import JobQueue
from tdleaf.cluster.options import MAX_ACTORS
from tdleaf.cluster.supervisor import ActorSupervisor, RayActor, Timeouts
from tdleaf.errors import TdleafError
from tdleaf.models.interface import Model

_SURVEY_SECONDS = 1
_NO_CPU_SECONDS = 12  # the actors of a driver that was just killed take a moment to go
_LATECOMER_SECONDS = 3
_PLACING_SECONDS = 120

log = logging.getLogger("tdleaf")


def free_cpus() -> int:
    """Waits a little for there to be one: Ray itself would let an actor wait for ever."""
    deadline = time.monotonic() + _NO_CPU_SECONDS
    while not (free := sum(free_cpus_by_node().values())):
        if time.monotonic() > deadline:
            raise TdleafError(
                "the Ray cluster has no free CPU. `ray status` shows what holds them, "
                "and `ray start --address` on another machine adds more."
            )
        time.sleep(0.2)
    return free


class RayActorPool:
    def __init__(self, worker: type, folder: str, max_actors: int | None = None) -> None:
        """`worker` is the class of each actor, and `folder` is where the user ran the command."""
        self._jobs = JobQueue()
        self._folder, self._most = folder, max_actors or MAX_ACTORS
        self._worker: Any = ray.remote(worker)
        self._supervisors: list[ActorSupervisor] = []
        self._refused: dict[str, str] = {}  # by node
        self._busy_seconds_of_the_lost = 0.0
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep_filled, daemon=True)

    def __enter__(self) -> Self:
        free_cpus()
        self._fill_free_cpus()
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._keeper.join(_SURVEY_SECONDS)
        for supervisor in self._supervisors:
            supervisor.is_stopped = True
        deadline = time.monotonic() + 1.5
        for supervisor in self._supervisors:
            supervisor.join(max(deadline - time.monotonic(), 0))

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

    def wait_until_ready(self) -> None:
        """For the first actor, and a moment longer for the others."""
        last_hope = time.monotonic()
        while not self.live_actors:
            if any(supervisor.is_placed for supervisor in self._supervisors):
                last_hope = time.monotonic()
            if time.monotonic() - last_hope > (
                _PLACING_SECONDS if self._supervisors else 3 * _SURVEY_SECONDS
            ):
                causes = " ".join(self._refused.values()) or "`ray status` may show why."
                raise TdleafError(f"no actor could be started. {causes}")
            time.sleep(0.05)
        deadline = time.monotonic() + _LATECOMER_SECONDS
        while self.live_actors < len(self._supervisors) and time.monotonic() < deadline:
            time.sleep(0.05)

    def broadcast(self, model: Model) -> Any:
        """Each node fetches it once."""
        return ray.put(model)

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        return self._jobs.add(method, *arguments)

    def _keep_filled(self) -> None:
        while not self._closed.is_set():
            self._forget_lost_actors()
            if len(self._supervisors) < self._most:
                try:
                    self._fill_free_cpus()
                except RayError as error:
                    log.debug("The head did not answer: %s", error)
            self._closed.wait(_SURVEY_SECONDS)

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

    def _fill_free_cpus(self) -> None:
        nodes = {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}
        ours = Counter(supervisor.node_id for supervisor in self._supervisors)
        unplaced = Counter(
            supervisor.node_id for supervisor in self._supervisors if not supervisor.is_placed
        )
        # Each free CPU, as the number of our actors that its node would have before it.
        vacancies = []
        for node_id, cpus in free_cpus_by_node().items():
            if node_id in nodes and node_id not in self._refused:
                size = int(nodes[node_id]["Resources"].get("CPU", 0))
                free = min(cpus - unplaced[node_id], size - ours[node_id])
                vacancies += [(ours[node_id] + index, node_id) for index in range(free)]
        for _, node_id in sorted(vacancies)[: self._most - len(self._supervisors)]:
            if not self._closed.is_set():
                actor = RayActor(self._worker, nodes[node_id])
                supervisor = ActorSupervisor(actor, self._jobs, self._folder, Timeouts())
                supervisor.start()
                self._supervisors = [*self._supervisors, supervisor]
