import os
import threading

import pytest
from hypothesis import HealthCheck, settings

from tdleaf.plugins import plugin

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """No test writes to the checkout, or finds a match that the user has stopped."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(autouse=True)
def _no_thread_is_left():
    """One that is left, such as an outside engine's, would keep a user's script from exiting."""
    before = set(threading.enumerate())
    yield
    started = [thread for thread in set(threading.enumerate()) - before if not thread.daemon]
    for thread in started:
        thread.join(5)
    assert [thread.name for thread in started if thread.is_alive()] == []


@pytest.fixture(autouse=True)
def _no_code_is_allowed(monkeypatch):
    """What one test has named must not run in the next."""
    monkeypatch.setattr("tdleaf.plugins.allowed._plugins", {})
    monkeypatch.setattr("tdleaf.plugins.allowed._programs", set())
    plugin._module_of.cache_clear()
