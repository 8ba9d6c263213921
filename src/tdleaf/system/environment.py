"""Leaving the caller's environment as it was."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def restored(variable: str) -> Iterator[None]:
    """Around a library that sets it."""
    before = os.environ.get(variable)
    try:
        yield
    finally:
        os.environ.pop(variable, None)
        if before is not None:
            os.environ[variable] = before
