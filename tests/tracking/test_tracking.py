"""Tracking on a real `mlflow server`, which goes away and comes back."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tdleaf.models.lookup import read_model
from tdleaf.tracking.cursor import read_cursor
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.redaction import describe, without_secrets
from tdleaf.tracking.store import ENVIRONMENT, sqlite_file, store_uri
from tdleaf.tracking.sync_process import SyncProcess
from tdleaf.tracking.ui import serve_ui
from tests.helpers import free_port, summary_of, tdleaf, wait_for


@contextlib.contextmanager
def server(port):
    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    environment = os.environ | ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    environment.pop("MLFLOW_TRACKING_URI", None)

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


@pytest.mark.parametrize(
    "uri", ["sqlite:///a.db?timeout=30", "sqlite+pysqlite:///a.db", "sqlite:///file:a.db?uri=true"]
)
def test_an_sqlite_address_keeps_its_options_out_of_the_files_name(uri, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert store_uri() == uri.replace("a.db", f"{tmp_path}/a.db")
    assert sqlite_file(store_uri()) == tmp_path / "a.db"


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("https://me:SE@CRET@lab/x", "https://lab/x"),
        ("http://me:SE/CRET@lab:5000", "http://lab:5000"),
        ("http://me:SE?x=CRET@lab", "http://lab"),
        ("http://me:SE# CRET@[::1]:80", "http://[::1]:80"),
        ("http://me:12/CRET@lab", "http://lab"),
        ("https://SECRET@lab?access_token=SECRET", "https://lab"),
        ("postgresql://lab/db?password=SE@CRET&sslmode=allow", "postgresql://lab/db?sslmode=allow"),
        ("postgresql://me:SE@lab/db?sslpassword=SE@CRET", "postgresql://lab/db"),
        ("mssql+pyodbc:///?odbc_connect=DRIVER%3Dx%3BPWD%3DSECRET", "mssql+pyodbc:///"),
        ("mssql+pyodbc:///?odbc_connect=DRIVER={A B};PWD=SE&CRET", "mssql+pyodbc:///"),
        ("mssql://lab;password=SECRET", "mssql://lab"),
        ("sqlite:////me@home/a;b#c.db?timeout=30", "sqlite:////me@home/a;b#c.db?timeout=30"),
    ],
)
def test_an_address_is_shown_without_its_secrets(uri, shown, monkeypatch):
    assert without_secrets(uri) == shown
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert describe(OSError(f"no route to {uri}")) == f"OSError: no route to {shown}"


def test_the_events_hold_no_password(tmp_path):
    log = EventLog(tmp_path)
    log.start("experiment", "name", {"opponents": ["uci:relay 'wss://me:SECRET@lab' -v"]})
    log.end("failed", reason="no answer from wss://lab?token=SECRET")
    (start, _), (end, _) = log.read()
    assert start["settings"] == {"opponents": ["uci:relay 'wss://lab' -v"]}
    assert end["reason"] == "no answer from wss://lab"


def test_a_password_that_an_error_quotes_in_pieces_is_hidden(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql://me:SE@CR%21ET@lab/db")
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "abc123")
    error = ValueError("no host 'cr!et@lab' or port SE for Bearer abc123")
    assert describe(error) == "ValueError: no host '***@lab' or port *** for Bearer ***"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise MemoryError('no room')", "crashed: MemoryError: no room"),
        ("import os; os.kill(os.getpid(), 9)", "was ended by SIGKILL"),
    ],
)
def test_a_sync_process_that_dies_is_reported_as_that(code, cause, monkeypatch, tmp_path, caplog):
    Path("mlflow.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("tdleaf.tracking.sync_process.log", logging.getLogger(__name__))
    EventLog(tmp_path).start("experiment", "name", {})
    with SyncProcess(tmp_path) as mlflow_sync:
        mlflow_sync.follow(tmp_path)
    assert "It starts again" in caplog.messages[0]
    assert f"yet (the MLflow sync process {cause})" in caplog.messages[-1]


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
    with SyncProcess(tmp_path) as mlflow_sync:
        with server(port) as client:
            tdleaf("resume", "run")
            run = client.get_run(summary_of("run")["mlflow_run_id"])
            assert run.info.status == "FINISHED"
            assert "td_error" in run.data.metrics
            assert "model.safetensors" in [
                artifact.path for artifact in client.list_artifacts(run.info.run_id)
            ]
            client.create_registered_model("best")
            model = run.outputs.model_outputs[0].model_id
            client.create_model_version("best", f"models:/{model}", model_id=model)
            client.set_registered_model_alias("best", "champion", "1")
            assert read_model("models:/best@champion").sha256 == read_model("run").sha256
            mlflow_sync.follow(tmp_path)
            log.metrics(0, {"count": 0})
            wait_for(lambda: read_cursor(tmp_path).offset == log.path.stat().st_size)
        for games in range(1, 2000):
            log.metrics(games, {"count": games})
        wait_for(lambda: read_cursor(tmp_path).problem)
        log.end("finished")
        with server(port) as client:
            wait_for(lambda: read_cursor(tmp_path).status == "FINISHED")
            history = client.get_metric_history(read_cursor(tmp_path).run_id, "count")
    assert sorted(metric.value for metric in history) == list(range(2000))
    assert not Path("mlflow.db").exists()


@pytest.mark.slow
def test_a_server_is_reached_past_a_proxy_and_keeps_what_was_deleted(monkeypatch, tmp_path):
    port, links = free_port(), []
    with server(port) as client:
        deleted = client.create_run(client.create_experiment("lab"))
        client.delete_experiment(deleted.info.experiment_id)
        with monkeypatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", f"http://me:SE/CRET@127.0.0.1:{port}")
            patch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
            patch.setenv("no_proxy", "lab")
            before = dict(os.environ)
            EventLog(tmp_path).start("lab", "name", {})
            with SyncProcess(tmp_path) as mlflow_sync:
                mlflow_sync.follow(tmp_path)
            serve_ui(0, links.append)
            assert dict(os.environ) == before
        run = client.get_run(read_cursor(tmp_path).run_id)
        assert client.get_experiment(run.info.experiment_id).name == "lab-2"
        assert client.get_run(deleted.info.run_id).info.lifecycle_stage == "deleted"
    assert links[0].startswith(f"http://127.0.0.1:{port}/#/experiments/{run.info.experiment_id}/")
    assert "CRET" not in Path("tracking.json").read_text()
