"""What Ray's two autoscalers report, and one of them at work."""

import subprocess
import sys

import pytest
from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply

from tdleaf.cluster.internals import AutoscalerReport, _report_of_v1, _report_of_v2
from tests.cluster.fake_cloud import fake_cloud
from tests.helpers import wait_for

DRIVER = """
import sys, time
from tdleaf.cluster.connection import connected
from tdleaf.cluster.fingerprint import fingerprint

ours = fingerprint()

class Idler:
    def fingerprint(self): return ours
    def prepare(self, folder): pass

with connected(sys.argv[1], 1):
    from tdleaf.cluster.pool import RayActorPool

    with RayActorPool(Idler, ".", 2) as pool:
        pool.wait_until_ready()
        expected, deadline = pool.expected_actors, time.monotonic() + 60
        while pool.live_actors < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        print(expected, pool.live_actors, flush=True)
        sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("types", "launches", "report"),
    [
        ({}, {}, None),
        ({"ab12": "node_ab12"}, {}, None),
        ({"10.0.0.1": "node_large"}, {}, AutoscalerReport(is_adding_nodes=False)),
        ({"10.0.0.1": "head"}, {"worker": 2}, AutoscalerReport(is_adding_nodes=True)),
    ],
    ids=["starting", "only watching", "idle", "launching"],
)
def test_the_first_autoscalers_report(types, launches, report):
    status = {"node_type_mapping": types, "pending_nodes": [], "pending_launches": launches}
    assert _report_of_v1(status) == report


def test_the_second_autoscalers_report():
    status = GetClusterStatusReply()
    state, head = status.autoscaling_state, status.cluster_resource_state.node_states.add()
    head.instance_id = "i-1"
    assert _report_of_v2(status) is None
    state.last_seen_cluster_resource_state_version = 3
    state.pending_instances.add()
    state.infeasible_gang_resource_requests.add(details="ab12:PACK|PENDING")
    assert _report_of_v2(status) == AutoscalerReport(True, frozenset({"ab12"}))
    head.instance_id = ""
    assert _report_of_v2(status) is None


@pytest.mark.slow
def test_an_empty_cluster_grows_to_the_actors_and_shrinks_when_the_driver_is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with fake_cloud(most_nodes=3, idle_seconds=5) as cloud:
        command = [sys.executable, "-c", DRIVER, cloud.address]
        with subprocess.Popen(command, env=cloud.environment, **pipes) as driver:
            try:
                assert driver.stdout.readline().split() == ["2", "2"]
                wait_for(lambda: cloud.workers() == 2, 30)  # an autoscaler may overshoot briefly
            finally:
                driver.kill()
        wait_for(lambda: cloud.workers() == 0, 60)
