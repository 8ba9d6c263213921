"""Structured records, which compiled code passes around as one pointer."""

import contextlib
import mmap
from typing import Any, TypeAlias

import numpy as np

Record: TypeAlias = Any  # one element of a structured array, whose fields are attributes
_CACHE_LINE = 64


def record(*, padded: bool = False, **fields: Any) -> np.dtype:
    """A structured dtype. `padded` makes it a whole number of cache lines, for vector fields."""
    dtype = np.dtype(list(fields.items()), align=True)
    if padded and dtype.itemsize % _CACHE_LINE:
        return record(**fields, padding=(np.uint8, -dtype.itemsize % _CACHE_LINE))
    return dtype


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    """Pages that cost no memory until they are written, and go back to the system when dropped."""
    pages = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1), access=mmap.ACCESS_COPY)
    with contextlib.suppress(AttributeError, OSError):  # only Linux has huge pages to ask for
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count)


def new(dtype: np.dtype) -> Record:
    """One zeroed record."""
    return aligned_zeros(1, dtype).view(np.recarray)[0]
