"""Python's garbage collector, kept off the clock."""

import contextlib
import gc
from collections.abc import Iterator

_NEVER = 2**31 - 1


@contextlib.contextmanager
def no_full_collections() -> Iterator[None]:
    """With Numba loaded, one stops every thread for 0.1 s, which can lose a game on time.

    Young objects are still collected.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, _NEVER)
    try:
        yield
    finally:
        if old != _NEVER:  # or else another thread's block began first, and restores it
            gc.set_threshold(young, middle, old)
