"""Does a run on a breaking cluster end with the weights of an undisturbed run in one process?

Starts a head and workers as real `ray start` nodes, each in a network namespace of its own, with
token authentication on. It needs Linux and iproute2. It first moves into private network, mount and
process namespaces, so no packet leaves and no process or interface is left behind.

    python benchmarks/cluster_faults.py [--short]
"""

import argparse
import os
import random
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

import tdleaf
from tdleaf.config.build import build_config
from tdleaf.config.sources import sources_from
from tdleaf.jit.cache import CACHE
from tdleaf.tracking.events import EventLog
from tdleaf.training.folder import read_summary
from tdleaf.training.inline import train_inline
from tdleaf.training.start import warm_up

BIN = Path(sys.executable).parent
HOSTS = {name: f"10.77.0.{number}" for number, name in enumerate(["head", "w1", "w2", "w3"], 1)}
HEAD = f"{HOSTS['head']}:6379"
RECOVERY_SECONDS = 15
MESSAGE_SECONDS = 30
SETTINGS = {
    "seed": 11,
    "learner.threads": 2,
    "checkpoint.seconds": 1,
    "replay.positions": 300_000,
    "search.depth": 4,
}


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


def until(condition: Callable[[], object], what: str, seconds: float = 300) -> float:
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > seconds:
            sys.exit(f"FAILED: {what} did not happen in {seconds} s")
        time.sleep(0.1)
    return time.monotonic() - started


def check(holds: bool, claim: str) -> None:
    print(("ok      " if holds else "FAILED  ") + claim, flush=True)
    if not holds:
        sys.exit(1)


class Lab:
    """Hosts on a bridge. Each has its own home, so they share none of Ray's files."""

    def __init__(self, folder: Path, is_timed: bool) -> None:
        self._is_timed = is_timed
        self.folder, self.nodes = folder, dict[str, subprocess.Popen[bytes]]()
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
        for command in ("link set lo up", "link add lab type bridge", "link set lab up"):
            ip(command)
        for host, address in HOSTS.items():
            (folder / host).mkdir()
            (folder / host / "ray_bootstrap_config.yaml").write_text("{}")
            ip(f"netns add {host}")
            ip(f"link add to-{host} type veth peer name eth0 netns {host}")
            ip(f"link set to-{host} master lab up")
            for command in (
                f"addr add {address}/24 dev eth0",
                "link set eth0 up",
                "link set lo up",
            ):
                ip(f"-n {host} {command}")
            ip(f"-n {host} route add default dev eth0")
        self.environment = os.environ | {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "NUMBA_CACHE_DIR": str(CACHE),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        }

    def start(
        self, host: str, log: str, *command: object, **environment: str
    ) -> subprocess.Popen[bytes]:
        home = str(self.folder / host)
        with (self.folder / f"{log}.log").open("a") as output:
            return subprocess.Popen(
                ["ip", "netns", "exec", host, *map(str, command)],
                env=self.environment | {"HOME": home, "RAY_TMPDIR": home} | environment,
                cwd=home,
                stdout=output,
                stderr=output,
            )

    def is_in_time(self, seconds: float, limit: float) -> bool:
        return seconds <= limit or not self._is_timed

    def said(self, log: str) -> str:
        path = self.folder / f"{log}.log"
        return path.read_text() if path.exists() else ""

    def start_node(self, host: str, **environment: str) -> None:
        """The head has no CPU for actors, since the learner runs there."""
        role = (
            ["--head", "--num-cpus=0"] if host == "head" else [f"--address={HEAD}", "--num-cpus=1"]
        )
        flags = ["--block", f"--node-ip-address={HOSTS[host]}", "--object-store-memory=200000000"]
        (self.folder / f"{host}.log").write_text("")
        self.nodes[host] = self.start(
            host, host, "ray", "start", *role, *flags, PYTHONUNBUFFERED="1", **environment
        )
        until(lambda: "Ray runtime started" in self.said(host), f"the start of {host}")

    def processes(self, host: str) -> list[psutil.Process]:
        node = psutil.Process(self.nodes[host].pid)
        return [node, *node.children(recursive=True)]

    def kill_node(self, host: str) -> None:
        for process in self.processes(host):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.nodes.pop(host).wait()

    def signal_actor(self, host: str, number: int) -> None:
        actor = next(
            p for p in self.processes(host) if "".join(p.cmdline()).startswith("ray::Worker")
        )
        actor.send_signal(number)


class Run:
    def __init__(self, lab: Lab, name: str, games: int) -> None:
        self.lab, self.name, self.folder = lab, name, lab.folder / name
        self.settings = SETTINGS | {"games": games}

    def launch(self, *where: str, **environment: str) -> subprocess.Popen[bytes]:
        has_begun = (self.folder / "config.toml").exists()
        flags = [f"--set={key}={value}" for key, value in self.settings.items()]
        command = ["resume", self.folder] if has_begun else ["train", "--out", self.folder, *flags]
        self.driver = self.lab.start("head", self.name, "tdleaf", *command, *where, **environment)
        return self.driver

    def latest(self, metric: str) -> float:
        events = [event for event, _ in EventLog(self.folder).read()] if self.has_trained else []
        logged = [event for event in events if "cluster/live_actors" in event.get("values", ())]
        return (logged[-1]["values"] | {"games": logged[-1]["games"]})[metric] if logged else 0

    @property
    def has_trained(self) -> bool:
        return EventLog(self.folder).path.exists()

    def wait_for_actors(self, count: int) -> None:
        until(lambda: self.latest("cluster/live_actors") == count, f"training on {count} actors")

    def survives(self, fault: str, cause: Callable[[], None]) -> None:
        """Recovered means: the lost batch was played again, and the learner has gone on."""
        repeated = self.latest("cluster/replayed_batches")
        cause()
        seconds = until(lambda: self.latest("cluster/replayed_batches") > repeated, "the replay")
        games = self.latest("games")
        seconds += until(lambda: self.latest("games") > games, "more training")
        check(
            self.lab.is_in_time(seconds, RECOVERY_SECONDS),
            f"{fault}: training went on within {seconds:.1f} s",
        )

    def stop_early(self) -> None:
        """Once the job has trained beyond all that came before it."""
        games = self.latest("games")
        until(lambda: self.latest("games") > games, "more training")
        command = ["resume", str(self.folder)]
        driver = next(p for p in self.lab.processes("head") if p.cmdline()[-2:] == command)
        driver.send_signal(signal.SIGINT)

    def summary(self, status: str) -> dict[str, Any]:
        has_failed = self.driver.wait(1800) and status == "finished"  # a stop exits with 1 too
        if has_failed or (summary := read_summary(self.folder))["status"] != status:
            sys.exit(f"FAILED: {self.name} said:\n{self.lab.said(self.name)}")
        return summary


def undisturbed_weights(run: Run, games: int) -> str:
    """After so many games of the same run, with no cluster and one learner thread."""
    settings = run.settings | {"learner.threads": 1, "yardstick.checks": 0}
    summary = train_inline(
        sources_from(None, ("the drill", settings)),
        run.lab.folder / "undisturbed",
        on_round=lambda report: report.stop() if report.metrics["games"] >= games else None,
    )
    return summary["weights_sha256"]


def refusal(lab: Lab, case: str, message: str, address: str, **environment: str) -> None:
    run, started = Run(lab, case.replace(" ", "-"), 100), time.monotonic()
    status = run.launch("--address", address, **environment).wait(120)
    seconds, said = time.monotonic() - started, lab.said(run.name)
    is_clear = status == 1 and message in said and "Traceback" not in said
    check(
        is_clear and lab.is_in_time(seconds, MESSAGE_SECONDS),
        f"{case}, after {seconds:.0f} s: {said.splitlines()[-1] if is_clear else said}",
    )


def refusals(lab: Lab) -> None:
    refusal(lab, "no cluster", "cannot join", "auto")
    lab.start_node("head")
    refusal(lab, "a wrong port", "cannot join", f"{HOSTS['head']}:6380")
    refusal(lab, "a port that is not Ray's head", "Ray cluster", f"{HOSTS['head']}:10001")
    refusal(lab, "a wrong token", "token", HEAD, RAY_AUTH_TOKEN="wrong")
    refusal(lab, "no free CPU", "no free CPU", "auto")
    other = shutil.copytree(Path(tdleaf.__file__).parent, lab.folder / "other" / "tdleaf")
    (other / "patch.py").touch()
    lab.start_node("w3", PYTHONPATH=str(other.parent))
    refusal(lab, "a node with other code", f"({HOSTS['w3']}) is refused: its tdleaf code", "auto")
    lab.kill_node("w3")


def node_faults(lab: Lab, run: Run) -> None:
    run.launch("--address", "auto")
    run.wait_for_actors(2)
    run.survives("an actor killed", lambda: lab.signal_actor("w1", signal.SIGKILL))
    run.wait_for_actors(2)
    run.survives("an actor frozen", lambda: lab.signal_actor("w2", signal.SIGSTOP))
    run.wait_for_actors(1)
    run.wait_for_actors(2)
    run.survives("a link cut", lambda: ip("link set to-w1 down"))
    run.wait_for_actors(1)
    ip("link set to-w1 up")
    run.wait_for_actors(2)
    print("ok      the link restored: its node has an actor again")
    run.survives("a worker node killed", lambda: lab.kill_node("w2"))
    run.wait_for_actors(1)
    lab.start_node("w2")
    run.wait_for_actors(2)
    print("ok      a node added: it has an actor")


def driver_kills(run: Run, count: int) -> None:
    """Most moments fall in training, where there is state to lose, and some in start-up."""
    rng = random.Random(0)
    run.driver.kill()
    run.driver.wait()
    for _ in range(count):
        starts = run.lab.said(run.name).count("Training with")
        run.launch("--address", HEAD)
        if rng.random() < 0.8:
            until(lambda: run.lab.said(run.name).count("Training with") > starts, "training")  # noqa: B023
        time.sleep(rng.uniform(0, 5))
        run.driver.kill()
        if run.driver.wait() != -signal.SIGKILL:
            sys.exit(f"FAILED: the driver ended by itself:\n{run.lab.said(run.name)}")
    print(f"ok      the driver killed {count} times, by game {run.latest('games'):,.0f}")


def head_restart(lab: Lab, run: Run) -> None:
    games = run.latest("games")
    run.launch("--address", "auto")
    until(lambda: run.latest("games") > games, "more training")
    for host in list(lab.nodes):
        lab.kill_node(host)
    run.driver.wait(120)
    for host in ("head", "w1", "w2"):
        lab.start_node(host)
    job = ["ray", "job", "submit", "--address", "http://127.0.0.1:8265", "--"]
    run.driver = lab.start("head", run.name, *job, "tdleaf", "resume", run.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--short",
        action="store_true",
        help="for CI: depth 3, 3 driver kills, an early stop, no time limits",
    )
    parser.add_argument("--games", type=int, help="enough to outlast the faults")
    options = parser.parse_args()
    options.games = options.games or (40_000 if options.short else 18_000)
    if os.getpid() != 1:
        as_root = ["--map-root-user"] if os.geteuid() else []
        private = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        os.execvp("unshare", ["unshare", *as_root, *private, sys.executable, *sys.argv])

    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        lab = Lab(Path(scratch), is_timed=not options.short)
        run = Run(lab, "faults", options.games)
        if options.short:  # on a busy machine, each wait for more training is then brief
            run.settings["search.depth"] = 3
        # So that no compiling counts as a fault's time.
        warm_up(build_config(sources_from(None, ("the drill", run.settings))))
        refusals(lab)
        lab.start_node("w1")
        lab.start_node("w2")
        node_faults(lab, run)
        driver_kills(run, 3 if options.short else 20)
        head_restart(lab, run)
        if options.short:
            run.stop_early()
        summary = run.summary("stopped" if options.short else "finished")
        for host in list(lab.nodes):
            lab.kill_node(host)
        check(
            summary["weights_sha256"] == undisturbed_weights(run, summary["games"]),
            f"the same weights after all that, a head restart and `ray job submit`, "
            f"at game {summary['games']:,}",
        )


if __name__ == "__main__":
    main()
