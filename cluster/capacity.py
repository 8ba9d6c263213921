"""How many CPUs there are to share out among several pools."""

import threading
import time

from tdleaf.cluster.autoscaler import CpuRequest, Grant
from tdleaf.cluster.internals import free_cpus_by_node
from tdleaf.cluster.options import MAX_ACTORS
from tdleaf.errors import TdleafError

NO_CPU_SECONDS = 12  # the actors of a driver that was just killed take a moment to go
NO_FREE_CPU = (
    "the Ray cluster has no free CPU. `ray status` shows what holds them, "
    "and `ray start --address` on another machine adds more."
)
_POLL_SECONDS = 0.5
_GROWING_SECONDS = 300  # for which the CPUs that have come may stand idle


def gather_cpus(max_actors: int | None, stop: threading.Event) -> int:
    """The free CPUs, once an autoscaler has brought what it can. It is 0 if `stop` comes first."""
    wanted, request, grants = max_actors or 1, CpuRequest(), list[Grant]()
    hoped_at = empty_at = time.monotonic()
    try:
        while not stop.is_set():
            by_node, now = free_cpus_by_node(), time.monotonic()
            free = sum(by_node.values())
            grants += request.take_grants(by_node)
            if len(grants) == wanted or (free >= wanted and not request.pending):
                break
            request.ask_for(wanted - len(grants))
            if not (grants or free):
                empty_at, hoped_at = now, now if request.may_bring_any else hoped_at
                if now - hoped_at > NO_CPU_SECONDS:
                    raise TdleafError(NO_FREE_CPU)
            elif not request.is_growing or now - empty_at > _GROWING_SECONDS:
                break
            stop.wait(_POLL_SECONDS)
        else:
            return 0
    finally:
        request.withdraw()
        for grant in grants:
            grant.release()
    if grants:
        time.sleep(2 * _POLL_SECONDS)  # until Ray shows them as free again
        free = max(sum(free_cpus_by_node().values()), len(grants))
    return min(free, max_actors or MAX_ACTORS)
