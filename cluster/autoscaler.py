"""Asking an autoscaler for CPUs, with one placement group for each.

Ray removes the groups when the job dies, however it dies, and adds them to what others hold and
ask for. `request_resources` is one number for the whole cluster: it would outlive a killed driver,
overwrite another job's request, and count the CPUs that other jobs are using as ours.
"""

import contextlib
import logging
import time
from collections.abc import Container
from dataclasses import dataclass

import ray
from ray.exceptions import RayError
from ray.util.placement_group import (
    PlacementGroup,
    placement_group,
    placement_group_table,
    remove_placement_group,
)

from tdleaf.cluster.internals import autoscaler_report

_ANSWER_SECONDS = 12  # an autoscaler looks at the cluster every five
_STALL_SECONDS = 60  # with no node on its way, after which the cluster counts as fully grown
_NEVER = float("-inf")

log = logging.getLogger("tdleaf")


@dataclass(frozen=True)
class Grant:
    """A CPU that is held for us."""

    group: PlacementGroup
    node_id: str

    def release(self) -> None:
        _remove(self.group)


class CpuRequest:
    """One thread changes it, and any may read it."""

    def __init__(self) -> None:
        self._groups: list[PlacementGroup] = []
        self._asked_at = self._grew_at = _NEVER
        self._is_refused_in_part = False
        self.may_bring_any = False

    @property
    def pending(self) -> int:
        return len(self._groups)

    @property
    def is_unanswered(self) -> bool:
        return self.pending > 0 and time.monotonic() - self._asked_at < _ANSWER_SECONDS

    @property
    def is_growing(self) -> bool:
        return self.may_bring_any and time.monotonic() - self._grew_at < _STALL_SECONDS

    @property
    def may_bring_all(self) -> bool:
        return self.is_growing and not self._is_refused_in_part

    def ask_for(self, cpus: int) -> None:
        """In place of what is pending. A cluster with no autoscaler is asked for nothing."""
        report = autoscaler_report() if cpus > 0 else None
        if report is None:
            self.withdraw()
            return
        if is_new := not self._groups:
            what = f"{cpus} CPUs" if cpus > 1 else "a CPU"
            log.info("Asking the autoscaler for %s. A new node may take minutes.", what)
            self._asked_at = time.monotonic()
        if cpus > self.pending or report.is_adding_nodes:
            self._grew_at = time.monotonic()
        self._resize(cpus)
        refused = sum(group.id.hex() in report.refused_groups for group in self._groups)
        self.may_bring_any, self._is_refused_in_part = refused < cpus, refused > 0
        if refused or (report.is_adding_nodes and not is_new):
            self._asked_at = _NEVER

    def take_grants(self, nodes: Container[str]) -> list[Grant]:
        """The CPUs that have come, on these nodes. The caller must release each."""
        table = placement_group_table() if self._groups else {}
        grants = [
            Grant(group, entry["bundles_to_node_id"][0])
            for group in self._groups
            if (entry := table.get(group.id.hex()))
            and entry["state"] == "CREATED"
            and entry["bundles_to_node_id"][0] in nodes
        ]
        if grants:
            taken = {grant.group.id for grant in grants}
            self._groups = [group for group in self._groups if group.id not in taken]
            self._asked_at, self._grew_at = _NEVER, time.monotonic()
        return grants

    def withdraw(self) -> None:
        self.may_bring_any = False
        self._resize(0)

    def _resize(self, cpus: int) -> None:
        while self.pending > cpus:
            _remove(self._groups.pop())
        while self.pending < cpus:
            self._groups.append(placement_group([{"CPU": 1}]))


def _remove(group: PlacementGroup) -> None:
    if ray.is_initialized():  # after the shutdown, a call would start a new Ray
        with contextlib.suppress(RayError):
            remove_placement_group(group)
