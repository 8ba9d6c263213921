"""Pools on clusters that grow and shrink. The cluster is a stand-in, so Ray is not started."""

import logging
import threading
import time
from concurrent.futures import Future
from types import SimpleNamespace

import pytest
import ray
from ray.exceptions import RayActorError

from tdleaf.cluster import autoscaler, capacity, pool
from tdleaf.cluster.fingerprint import fingerprint
from tdleaf.cluster.internals import AutoscalerReport
from tdleaf.cluster.supervisor import Timeouts
from tdleaf.errors import TdleafError
from tdleaf.system.threads import in_background
from tests.cluster.test_supervisor import SECONDS, StandIn
from tests.helpers import wait_for

MOMENT = 0.15  # many surveys


class Cluster:
    """It gives free CPUs to pending groups, as Ray does. Only the test adds nodes."""

    def __init__(self):
        self.sizes, self.replies, self.actors = {}, {}, []
        self.groups = {}  # the node of each, or None while it is pending
        self.has_autoscaler, self.is_at_its_limit = True, False
        self._lock = threading.RLock()

    @property
    def pending(self):
        return [group for group, node in self._placed_groups().items() if node is None]

    def add(self, node, cpus, **replies):
        self.replies[node] = replies
        self.sizes = self.sizes | {node: cpus}

    def lose(self, node):
        self.sizes = {name: cpus for name, cpus in self.sizes.items() if name != node}
        for actor in self.actors:
            if actor.node_id == node:
                actor.replies["rollout"] = RayActorError()

    def nodes(self):
        return [
            {"NodeID": node, "Alive": True, "Resources": {"CPU": cpus}}
            for node, cpus in self.sizes.items()
        ]

    def free(self):
        with self._lock:
            self._placed_groups()
            return self._free()

    def report(self):
        refused = frozenset(group.hex() for group in self.pending if self.is_at_its_limit)
        return AutoscalerReport(not refused, refused) if self.has_autoscaler else None

    def new_group(self, bundles):
        with self._lock:
            group = SimpleNamespace(id=ray.PlacementGroupID.from_random())
            self.groups[group.id] = None
            return group

    def remove(self, group):
        with self._lock:
            del self.groups[group.id]

    def table(self):
        return {
            group.hex(): {
                "state": "CREATED" if node else "PENDING",
                "bundles_to_node_id": {0: node},
            }
            for group, node in self._placed_groups().items()
        }

    def new_actor(self, worker, node, grant):
        actor = StandIn(**self.replies[node["NodeID"]])
        actor.node_id = actor.node_name = node["NodeID"]
        actor.grant = grant
        if grant:
            actor.kill = grant.release
        self.actors.append(actor)
        return actor

    def _free(self):
        taken = [actor.node_id for actor in self.actors if not (actor.grant or actor.is_killed)]
        taken += self.groups.values()
        return {node: cpus - taken.count(node) for node, cpus in self.sizes.items()}

    def _placed_groups(self):
        with self._lock:
            for group, node in self.groups.items():
                roomy = (name for name, cpus in self._free().items() if cpus > 0)
                self.groups[group] = node or next(roomy, None)
            return dict(self.groups)


@pytest.fixture
def cluster(monkeypatch):
    cluster = Cluster()
    changes = {
        ray: {"nodes": cluster.nodes, "remote": lambda worker: worker},
        autoscaler: {
            "autoscaler_report": cluster.report,
            "placement_group": cluster.new_group,
            "placement_group_table": cluster.table,
            "_remove": cluster.remove,
        },
        capacity: {"free_cpus_by_node": cluster.free, "NO_CPU_SECONDS": 0.1, "_POLL_SECONDS": 0.01},
        pool: {
            "free_cpus_by_node": cluster.free,
            "RayActor": cluster.new_actor,
            "Timeouts": lambda: Timeouts(poll=0.01),
            "NO_CPU_SECONDS": 0.1,
            "_SURVEY_SECONDS": 0.02,
            "_POLL_SECONDS": 0.01,
            "_QUIET_SECONDS": 0,
        },
    }
    for module, names in changes.items():
        for name, value in names.items():
            monkeypatch.setattr(module, name, value)
    return cluster


def pool_of(actors, **options):
    return pool.RayActorPool(object, "folder", actors, **options)


def stays(condition):
    wait_for(condition, SECONDS)
    time.sleep(MOMENT)
    return condition()


def test_training_starts_with_the_first_actor_and_the_rest_join(cluster, caplog):
    caplog.set_level(logging.INFO, "tdleaf")
    with pool_of(3) as actors:
        ready = in_background(actors.wait_until_ready)
        assert stays(lambda: len(cluster.pending) == 3 and not ready.done())
        assert "Asking the autoscaler for 3 CPUs" in caplog.text
        cluster.add("a", 1)
        ready.result(SECONDS)
        assert (actors.live_actors, actors.expected_actors, len(cluster.pending)) == (1, 3, 2)
        cluster.add("b", 8)
        assert stays(lambda: actors.live_actors == 3 and not cluster.pending)
    assert cluster.groups == {}


def test_only_what_is_missing_is_asked_for_and_an_error_withdraws_it(cluster):
    cluster.add("a", 2)
    with pytest.raises(KeyError), pool_of(5) as actors:
        assert stays(lambda: (actors.live_actors, len(cluster.groups)) == (2, 3))
        raise KeyError
    wait_for(lambda: not cluster.groups, SECONDS)


@pytest.mark.parametrize(("most", "may_rent", "live"), [(None, True, 4), (3, False, 3)])
def test_without_a_number_from_the_user_one_worker_is_asked_for(cluster, most, may_rent, live):
    with pool_of(most, may_rent=may_rent) as actors:
        assert stays(lambda: len(cluster.groups) == 1)
        cluster.add("a", 4)
        assert stays(lambda: (actors.expected_actors, len(cluster.groups)) == (live, 1))


def test_a_lost_node_is_asked_for_again(cluster):
    cluster.add("a", 1)
    with pool_of(None) as actors:
        assert stays(lambda: actors.live_actors == 1 and not cluster.groups)
        cluster.lose("a")
        answer = actors.submit("rollout")
        assert stays(lambda: len(cluster.pending) == 1)
        cluster.add("b", 1)
        assert answer.result(SECONDS) == "games"


@pytest.fixture(params=["no autoscaler", "at its limit"])
def fixed(cluster, request):
    cluster.has_autoscaler, cluster.is_at_its_limit = request.param != "no autoscaler", True
    return cluster


def test_a_cluster_that_cannot_grow_has_no_free_cpu(fixed):
    with pool_of(2) as actors, pytest.raises(TdleafError, match="no free CPU"):
        in_background(actors.wait_until_ready).result(SECONDS)
    with pytest.raises(TdleafError, match="no free CPU"):
        in_background(capacity.gather_cpus, 2, threading.Event()).result(SECONDS)


def test_a_cluster_that_cannot_grow_is_planned_as_it_is(fixed):
    fixed.add("a", 2)
    assert in_background(capacity.gather_cpus, 5, threading.Event()).result(SECONDS) == 2
    with pool_of(5) as actors:
        actors.wait_until_ready()
        assert actors.expected_actors == 2


def test_no_more_is_rented_beside_a_refused_node(cluster):
    with pool_of(3) as actors:
        wait_for(lambda: cluster.pending, SECONDS)
        cluster.add("a", 1, fingerprint=fingerprint() | {"numpy": "1.0"})
        with pytest.raises(TdleafError, match="Node a is refused"):
            in_background(actors.wait_until_ready).result(SECONDS)
        assert cluster.groups == {}


def test_a_compiling_node_is_waited_for(cluster, caplog):
    caplog.set_level(logging.INFO, "tdleaf")
    cluster.add("warm", 1)
    cluster.add("cold", 1, prepare=(compiled := Future()))
    with pool_of(2) as actors:
        ready = in_background(actors.wait_until_ready)
        assert stays(lambda: "compile on cold" in caplog.text and not ready.done())
        compiled.set_result(None)
        ready.result(SECONDS)
        assert actors.live_actors == 2


def test_a_stuck_node_does_not_hold_the_run(cluster, monkeypatch, caplog):
    monkeypatch.setattr(pool, "_LATECOMER_SECONDS", MOMENT)
    cluster.add("warm", 1)
    cluster.add("stuck", 1, prepare=Future())
    with pool_of(2) as actors:
        in_background(actors.wait_until_ready).result(SECONDS)
    assert "without the actors on stuck" in caplog.text


def test_waiting_for_an_autoscaler_can_be_stopped(cluster):
    stop = threading.Event()
    with pool_of(1) as actors:
        waits = [
            in_background(actors.wait_until_ready, stop),
            in_background(capacity.gather_cpus, 2, stop),
        ]
        wait_for(lambda: len(cluster.pending) == 3, SECONDS)
        stop.set()
        assert [each.result(SECONDS) for each in waits] == [None, 0]
        assert len(cluster.groups) == 1


def test_a_sweep_gathers_its_cpus_before_it_shares_them_out(cluster):
    cluster.add("a", 1)
    gathered = in_background(capacity.gather_cpus, 3, threading.Event())
    assert stays(lambda: len(cluster.pending) == 2 and not gathered.done())
    cluster.add("b", 4)
    assert (gathered.result(SECONDS), cluster.groups) == (3, {})


def test_pools_that_start_together_do_not_take_the_same_cpu(cluster, monkeypatch):
    cluster.add("a", 1)
    cluster.add("b", 1)
    monkeypatch.setattr(pool, "free_cpus_by_node", lambda: cluster.sizes)  # a view that lags
    with pool_of(1) as first, pool_of(1) as second:
        first.wait_until_ready()
        second.wait_until_ready()
    assert sorted(actor.node_id for actor in cluster.actors) == ["a", "b"]
