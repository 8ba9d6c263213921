"""A real Ray head whose real autoscaler starts its nodes on this machine."""

import contextlib
import json
import os
import secrets
import sys
import tempfile
from pathlib import Path

import psutil

from tdleaf.jit.cache import CACHE
from tests.helpers import free_port, wait_for

HEAD_ID = "f" * 51 + "00000"  # which the provider expects
STORE_BYTES = 80 * 2**20
# By its own name, `fake_multinode`, it would need a file of defaults that Ray's wheel lacks.
PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"


def cluster_config(address, most_nodes, idle_seconds):
    worker = {"CPU": 1, "object_store_memory": STORE_BYTES}
    empty = ["initialization", "setup", "head_setup", "worker_setup", "worker_start_ray"]
    return {f"{step}_commands": [] for step in empty} | {
        "cluster_name": "fake",
        "max_workers": most_nodes,
        "idle_timeout_minutes": idle_seconds / 60,
        "provider": {
            "type": "external",
            "module": PROVIDER,
            "gcs_address": address,
            "launch_multiple": True,
            "use_node_id_as_ip": True,
            "disable_node_updaters": True,
            "disable_launch_config_check": True,
        },
        "head_node_type": "ray.head.default",
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "worker": {"resources": worker, "node_config": {}, "max_workers": most_nodes},
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
    }


class FakeCloud:
    def __init__(self, address, environment, head):
        self.address, self.environment, self._head = address, environment, head

    def workers(self):
        count = -1  # the head has a raylet too
        for process in self._head.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                count += process.name() == "raylet" and process.status() != psutil.STATUS_ZOMBIE
        return count


@contextlib.contextmanager
def fake_cloud(most_nodes, idle_seconds, version=2):
    """Each node has one CPU, and the head has none."""
    port = free_port()
    address = f"127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        config, log = Path(folder, "cluster.yaml"), Path(folder, "head.log")
        config.write_text(json.dumps(cluster_config(address, most_nodes, idle_seconds)))
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")  # or it probes for a cloud
        environment = os.environ | {
            "HOME": folder,
            "NUMBA_CACHE_DIR": str(CACHE),
            "PYTHONUNBUFFERED": "1",
            "RAY_TMPDIR": folder,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
        }
        launcher = {"RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
        if version == 2:
            launcher |= {
                "RAY_enable_autoscaler_v2": "1",
                "RAY_CLOUD_INSTANCE_ID": HEAD_ID,
                "RAY_NODE_TYPE_NAME": "ray.head.default",
            }
        command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block"]
        command += [f"--port={port}", "--node-ip-address=127.0.0.1", "--num-cpus=0"]
        command += ["--include-dashboard=false", f"--object-store-memory={STORE_BYTES}"]
        with log.open("w") as output:
            head = psutil.Popen(
                [*command, f"--autoscaling-config={config}"],
                env=environment | launcher,
                stdout=output,
                stderr=output,
            )
        try:
            wait_for(lambda: "Ray runtime started" in log.read_text() or head.poll() is not None)
            assert head.poll() is None, log.read_text()
            yield FakeCloud(address, environment, head)
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [head, *head.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
            head.wait()
