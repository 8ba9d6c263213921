"""Tracking on a real `mlflow server`, which goes away and comes back."""

import contextlib
import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tests.helpers import free_port, summary_of, tdleaf, wait_for
from tracking.courier import Courier
from tracking.events import EventLog, read_receipt
from tracking.store import ENVIRONMENT, store_uri, without_password


@contextlib.contextmanager
def server(port):
    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    environment = os.environ | ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    environment.pop("MLFLOW_TRACKING_URI")

    def answers():
        with contextlib.suppress(OSError):
            return (
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).status == 200
            )

    with subprocess.Popen(
        [*command, "--backend-store-uri", "sqlite:///server.db"],
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            wait_for(answers)
            yield MlflowClient(f"http://127.0.0.1:{port}")
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_the_store_is_resolved_once_to_an_absolute_address(monkeypatch, tmp_path):
    assert (
        store_uri()
        == store_uri("sqlite:////gone/for/good/mlflow.db")
        == f"sqlite:///{tmp_path}/mlflow.db"
    )
    assert store_uri("http://lab:5000") == "http://lab:5000"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    assert store_uri("http://lab:5000") == f"sqlite:///{tmp_path}/other.db"


def test_passwords_are_not_stored():
    assert without_password("no route to https://me:p@ss@lab/x") == "no route to https://lab/x"


def test_a_line_that_a_crash_cut_off_is_passed_over(tmp_path):
    log = EventLog(tmp_path)
    log.path.write_text('{"event": "metrics", "values": {"a": 1}')
    log.start("experiment", "name", {})
    log.metrics(5, {"a": 2})
    assert [event["event"] for event, _ in log.read()] == ["start", "metrics"]


@pytest.mark.slow
def test_an_outage_stops_nothing_and_loses_nothing(monkeypatch, tmp_path):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    assert "Nothing is lost" in tdleaf("train", "--games", 500, "--out", "run").stderr
    assert (summary_of("run")["status"], summary_of("run")["mlflow_run_id"]) == ("finished", None)

    log = EventLog(tmp_path)
    log.start("outage", "by hand", {"seed": 1})
    with Courier(tmp_path) as courier:
        with server(port) as client:
            tdleaf("resume", "run")
            run = client.get_run(summary_of("run")["mlflow_run_id"])
            assert run.info.status == "FINISHED"
            assert "td_error" in run.data.metrics
            assert "model.safetensors" in [
                artifact.path for artifact in client.list_artifacts(run.info.run_id)
            ]
            courier.follow(tmp_path)
            log.metrics(0, {"count": 0})
            wait_for(lambda: read_receipt(tmp_path).offset == log.path.stat().st_size)
        for games in range(1, 2000):
            log.metrics(games, {"count": games})
        wait_for(lambda: read_receipt(tmp_path).problem)
        log.end("finished")
        with server(port) as client:
            wait_for(lambda: read_receipt(tmp_path).status == "FINISHED")
            history = client.get_metric_history(read_receipt(tmp_path).run_id, "count")
    assert sorted(metric.value for metric in history) == list(range(2000))
    assert not Path("mlflow.db").exists()
