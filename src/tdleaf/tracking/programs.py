"""Asking MLflow something from a process of its own, since it reads its environment on import."""

import subprocess
import sys
from collections.abc import Callable

from tdleaf.errors import InputError, TdleafError
from tdleaf.tracking.redaction import describe, redact, without_secrets
from tdleaf.tracking.store import mlflow_environment, store_uri

_BAD_INPUT = 2


def run_program(module: str, *arguments: str) -> str:
    """The answer of a program in this package."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", f"tdleaf.tracking.{module}", *arguments],
        env=mlflow_environment() | {"MLFLOW_TRACKING_URI": store_uri()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    last_line = (done.stdout or done.stderr).strip().rpartition("\n")[2]
    if done.returncode:
        kind = InputError if done.returncode == _BAD_INPUT else TdleafError
        raise kind(f"{without_secrets(store_uri())}: {redact(last_line)}")
    return last_line


def answer_with(work: Callable[[], str]) -> None:
    """The program's side of `run_program`."""
    try:
        print(work())
    except InputError as error:
        print(" ".join(str(error).split()))
        sys.exit(_BAD_INPUT)
    except Exception as error:  # MLflow's, SQLAlchemy's or a database driver's
        print(describe(error))
        sys.exit(1)
