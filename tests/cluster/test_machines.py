"""Containers, proxies and other ordinary places to run."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tdleaf.cluster import options as cluster_options
from tdleaf.cluster.connection import connected
from tdleaf.errors import InputError
from tdleaf.system.resources import usable_memory
from tests.helpers import TDLEAF, fake_engine, tdleaf

GB = 2**30


@pytest.mark.parametrize(
    ("groups", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/7/step", "jobs/7/memory.max"),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
    ],
)
def test_a_containers_memory_limit_is_found(groups, file):
    for path, text in {"proc/self/cgroup": groups, f"sys/fs/cgroup/{file}": str(GB // 2)}.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text + "\n")
    assert usable_memory(Path.cwd()) == GB // 2


def test_the_actors_fit_in_memory_beside_the_learner(monkeypatch):
    monkeypatch.setattr(cluster_options, "usable_cores", lambda: 64)
    monkeypatch.setattr(cluster_options, "usable_memory", lambda: 2 * GB)
    assert cluster_options.ClusterOptions.chosen().max_actors == 2


def test_a_home_that_cannot_be_written():
    Path("file").touch()
    environment = {key: value for key, value in os.environ.items() if "XDG_" not in key}
    environment |= {"HOME": str(Path("file/home").absolute()), "TMPDIR": str(Path.cwd())}
    environment.pop("NUMBA_CACHE_DIR", None)
    script = (
        "from tdleaf.jit.cache import CACHE, compile_lock\n"
        "with compile_lock(): compile_lock().load_or_claim(lambda: None); print(CACHE)"
    )
    cache = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert Path(cache).is_relative_to(Path.cwd())


def test_ray_client_is_refused(monkeypatch):
    import ray.util.client

    monkeypatch.setenv("RAY_ADDRESS", "ray://127.0.0.1:10001")
    with pytest.raises(InputError, match=r"RAY_ADDRESS: .*Ray Client"), connected("auto", 1):
        pass
    monkeypatch.setattr(ray, "is_initialized", lambda: True)
    monkeypatch.setattr(ray.util.client.ray, "is_connected", lambda: True, raising=False)
    with pytest.raises(InputError, match="Ray Client"), connected("auto", 1):
        pass


def test_ctrl_c_while_ray_starts():
    def heed_ctrl_c():  # a shell's background jobs ignore it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen([*TDLEAF, "train", "--out", "run"], **options) as command:
        assert "Starting Ray" in command.stderr.readline()
        time.sleep(0.3)
        command.send_signal(signal.SIGINT)
        assert "Traceback" not in command.stderr.read()
    assert command.returncode == 1
    assert not Path("run/config.toml").exists()


@pytest.mark.slow
def test_local_mode_keeps_the_users_home_and_sends_nothing_to_a_proxy():
    """The home is where `pip install --user` puts packages."""
    Path("engine.sh").write_text(f'#!/bin/sh\necho "$HOME" > home\nexec {fake_engine("calm")[4:]}')
    Path("engine.sh").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxied = {"http_proxy": address, "https_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        sparring = "sparring.opponents=['uci:./engine.sh']"
        tdleaf("train", "--minutes", 0.25, "--set", sparring, env=os.environ | proxied)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert Path("home").read_text().strip() == os.environ["HOME"]
