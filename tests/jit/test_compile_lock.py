"""Only a real compile takes the lock. A lock that the test holds stands for another process."""

import importlib.util
import sys
from concurrent.futures import wait
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from tdleaf.jit import cache
from tdleaf.jit.cache import compile_lock
from tdleaf.jit.decorators import _cached
from tdleaf.system.threads import in_background

SECONDS = 60


@pytest.fixture
def rival(monkeypatch):
    path = Path("compile.lock").absolute()
    monkeypatch.setattr(cache, "_COMPILE_LOCK", cache._CompileLock(path))
    return FileLock(path, blocking=False)


@pytest.fixture
def fresh(monkeypatch):
    """Gives the same function as a new process would see it."""
    source = Path("seven.py").absolute()
    source.write_text("def seven(): return 7")
    spec = importlib.util.spec_from_file_location("seven", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setitem(sys.modules, "seven", module)
    return lambda: _cached(module.seven, source.with_name("cache"))


def first_call(function):
    with compile_lock():
        return function()


def test_loading_does_not_wait_for_a_process_that_compiles(rival, fresh):
    fresh()()
    with rival:
        assert in_background(first_call, fresh()).result(SECONDS) == 7


def test_a_compile_keeps_the_lock_until_its_block_ends(rival, fresh):
    with compile_lock():
        rival.acquire()
        rival.release()
        assert first_call(fresh()) == 7
        with pytest.raises(Timeout):
            rival.acquire()
    with rival:
        pass


def test_those_who_waited_load_the_work_without_the_lock(rival):
    saved = []

    def load():
        with compile_lock():
            found = compile_lock().load_or_claim(lambda: saved[0] if saved else None)
            with rival:
                return found

    with rival:
        loading = in_background(load)
        assert not wait([loading], 0.2).done
        saved.append("machine code")
    assert loading.result(SECONDS) == "machine code"
