"""The weights, cut into blocks that the optimiser can step on different threads."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdleaf.jit.records import record
from tdleaf.models.interface import DenseArchitecture, Factor

BLOCK = record(
    start=np.int64,  # in the flat weights
    end=np.int64,
    first_group=np.int64,
    end_group=np.int64,
    limit=np.float32,
    decays=np.bool_,
)
# Weights that take one Adam step together: `members` rows of `columns` each.
GROUP = record(
    start=np.int64,  # in the flat weights
    members=np.int64,
    columns=np.int64,
    first_span=np.int64,
    mean=np.int64,  # where its moments start
    square=np.int64,
    size=np.int64,  # of its step
    share=np.float32,
)


class Blocks(NamedTuple):
    """No group reaches across two blocks."""

    blocks: np.ndarray
    groups: np.ndarray
    spans: np.ndarray  # of every member, as in `Factor`


def moment_shapes(factors: dict[str, Factor]) -> dict[str, tuple[int, int, int]]:
    """[mean or square, group, column]. They lie in one vector, in this order."""
    return {name: (2, factor.view[0], factor.step_size) for name, factor in factors.items()}


def cut_into_blocks(architecture: DenseArchitecture, factors: dict[str, Factor]) -> Blocks:
    shapes = moment_shapes(factors).values()
    moments = list(itertools.accumulate(map(math.prod, shapes), initial=0))
    blocks, groups, spans = [], list[tuple[float, ...]](), [np.empty((0, 3), np.int64)]
    first_span = 0
    for tensor, start, end, tensor_start in _ranges(architecture, factors):
        first_group, spec = len(groups), architecture.tensors[tensor]
        for factor, first_moment in zip(factors.values(), moments, strict=False):
            count, members, columns = factor.view
            size, stride = factor.step_size, members * columns
            if factor.tensor is None:  # every weight steps alone, so it can be cut anywhere
                own_spans, columns = np.array([[0, end - start, 0]]), end - start
                places = [(start, first_moment + start)]
            elif factor.tensor == tensor:
                own_spans = factor.spans
                places = [
                    (at, first_moment + (at - tensor_start) // stride * size)
                    for at in range(start, end, stride)
                ]
            else:
                continue
            own_size = size if factor.tensor else columns
            groups += [
                (
                    at,
                    members,
                    columns,
                    first_span,
                    mean,
                    mean + count * size,
                    own_size,
                    factor.share,
                )
                for at, mean in places
            ]
            spans.append(own_spans)
            first_span += len(own_spans)
        blocks.append((start, end, first_group, len(groups), spec.limit / spec.scale, spec.decays))
    return Blocks(np.array(blocks, BLOCK), np.array(groups, GROUP), np.concatenate(spans))


def _ranges(
    architecture: DenseArchitecture, factors: dict[str, Factor]
) -> Iterator[tuple[str, int, int, int]]:
    """Each block's tensor, start and end, and that tensor's start."""
    first = 0
    for name, spec in architecture.tensors.items():
        parts = math.gcd(*(factor.view[0] for factor in factors.values() if factor.tensor == name))
        size = spec.size // max(parts, 1)
        for start in range(first, first + spec.size, size):
            yield name, start, start + size, first
        first += spec.size
