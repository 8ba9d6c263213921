"""Every private name of Ray's that tdleaf uses. Check each when Ray's version cap is raised."""

import contextlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ray
from ray._private import ray_constants
from ray._private.node import Node
from ray._private.parameter import RayParams
from ray._private.state import available_resources_per_node
from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply  # type: ignore[attr-defined]
from ray.experimental.internal_kv import internal_kv_get_gcs_client
from ray.job_config import JobConfig

LOOPBACK = "127.0.0.1"
_HEAD_SECONDS = 5


def free_cpus_by_node() -> dict[str, int]:
    return {node: int(free.get("CPU", 0)) for node, free in available_resources_per_node().items()}


@dataclass(frozen=True)
class AutoscalerReport:
    is_adding_nodes: bool
    refused_groups: frozenset[str] = frozenset()  # placement groups beyond its limits, if it says


def autoscaler_report() -> AutoscalerReport | None:
    """None if nothing adds nodes. Every `ray start --head` runs an autoscaler, if only to watch."""
    head, key = internal_kv_get_gcs_client(), ray_constants.DEBUG_AUTOSCALING_STATUS.encode()
    if status := head.internal_kv_get(key, namespace=None, timeout=_HEAD_SECONDS):
        return _report_of_v1(json.loads(status).get("autoscaler_report") or {})
    return _report_of_v2(GetClusterStatusReply.FromString(head.get_cluster_status(_HEAD_SECONDS)))


def _report_of_v1(report: dict[str, Any]) -> AutoscalerReport | None:
    """One that only watches makes up a type for each node, from the node's id."""
    types = report.get("node_type_mapping") or {}
    if all(kind == f"node_{node}" for node, kind in types.items()):
        return None
    return AutoscalerReport(bool(report["pending_nodes"] or report["pending_launches"]))


def _report_of_v2(status: Any) -> AutoscalerReport | None:
    """Only a launcher gives nodes an instance id. A fixed KubeRay cluster refuses every group."""
    state, nodes = status.autoscaling_state, status.cluster_resource_state.node_states
    if not (state.last_seen_cluster_resource_state_version and any(n.instance_id for n in nodes)):
        return None
    refused = (gang.details.partition(":")[0] for gang in state.infeasible_gang_resource_requests)
    is_adding_nodes = bool(state.pending_instances or state.pending_instance_requests)
    return AutoscalerReport(is_adding_nodes, frozenset(refused))


class _BareNode(Node):
    def start_api_server(self, **_: Any) -> None:
        """Even with its pages off, the dashboard probes the clouds' metadata addresses."""


def start_bare_head(cpus: int, folder: str) -> str:
    """A head's address. `ray.init` would add three helpers that take 280 MB and do nothing here."""
    parameters = RayParams(
        node_ip_address=LOOPBACK,
        num_cpus=cpus,
        num_gpus=0,
        temp_dir=folder,
        include_dashboard=False,
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
        _system_config={"enable_metrics_collection": False},  # type: ignore[dict-item]
    )
    return _BareNode(parameters, head=True, shutdown_at_exit=False, spawn_reaper=False).gcs_address


class _JobWithoutPaths(JobConfig):
    """Ray puts the working folder first on its workers' path, where a user's chess.py would win."""

    def _serialize(self) -> str:
        self._py_driver_sys_path = []
        return super()._serialize()


def init(address: str, is_local: bool) -> None:
    with (
        # Under `uv run`, Ray would upload the working folder.
        _constant("RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Otherwise it takes 127.0.0.1 to mean this machine's outside address.
        _constant("ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER and not is_local),
    ):
        ray.init(
            address, job_config=_JobWithoutPaths(), logging_level=logging.ERROR, log_to_driver=False
        )


@contextlib.contextmanager
def _constant(name: str, value: bool) -> Iterator[None]:
    """Ray reads these from the environment once, as it is imported."""
    before = getattr(ray_constants, name)
    setattr(ray_constants, name, value)
    try:
        yield
    finally:
        setattr(ray_constants, name, before)
