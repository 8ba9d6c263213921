"""Weights of which a step moves only a few. All its work follows what changed, not what exists."""

import math

import numpy as np

from tdleaf.config.schema import Config
from tdleaf.jit.decorators import specialised
from tdleaf.jit.records import aligned_zeros
from tdleaf.learner import coherence
from tdleaf.learner.coherence import CHANGED, ENTRY, USED, Method, Table, publish
from tdleaf.learner.plan import DivergedError, Learned, RoundPlan
from tdleaf.models.interface import Model, SparseArchitecture, Tensors
from tdleaf.models.patches import Patches, new_patch

# Past either limit the patches are merged. Each job names them all, and each node holds them all.
_MOST_PATCHES, _MOST_COPIES = 32, 4  # the second is of each weight in use, on average
_WHOLE_ENTRY = np.dtype((np.void, ENTRY.itemsize))  # NumPy copies records field by field


class SparseWeights:
    def __init__(self, model: Model) -> None:
        architecture = self._architecture = model.architecture
        assert isinstance(architecture, SparseArchitecture)
        (name, spec), *_ = architecture.tensors.items()
        self._entries = aligned_zeros(spec.size, ENTRY)
        lists = aligned_zeros(2 * spec.size + 2, np.int32).reshape(2, -1)
        lengths, scale = np.zeros(2, np.int64), np.float32(spec.scale)
        self._table = Table(self._entries, lists, lengths, scale, architecture.most_active)
        self.tensors = {name: self._entries["weight"]}
        self._evaluate = specialised(coherence.evaluate, select_weights=architecture.selector())
        self._learn = specialised(coherence.learn, evaluate=self._evaluate)
        entries = np.zeros(len(model.tensors["indices"]), ENTRY)
        entries["weight"] = model.tensors["values"] / scale
        self._start_from(model.tensors["indices"], entries)

    def learn(self, plan: RoundPlan, config: Config, threads: int) -> Learned:
        """On one thread, since each position's step needs the one before it."""
        is_coherent = config.optimiser.kind == "coherence"
        method = Method(float(plan.rate), is_coherent, config.td.target == "lambda")
        errors = self._learn(self._table, plan.store, plan.games, plan.rule, method)
        if not math.isfinite(errors.sum()):
            raise DivergedError("some weights are not numbers")
        self._publish(is_whole=False)
        held, used = sum(len(patch.indices) for patch in self._patches), len(self._listed(USED))
        if len(self._patches) > _MOST_PATCHES or held > _MOST_COPIES * used:
            self._publish(is_whole=True)
        firsts = np.unique(plan.games["start"], return_index=True)[1]
        return Learned(errors[firsts[-len(plan.new_games) :]].sum())

    def values(self, steps: np.ndarray) -> np.ndarray:
        return self._evaluate(self._table, steps)[0]

    def is_dead(self, steps: np.ndarray) -> bool:
        return False

    def model(self) -> Model:
        return Model(self._architecture, Patches(len(self._entries), self._patches))

    def state(self) -> Tensors:
        used = self._listed(USED).copy()
        return {"used": used, "entries": self._entries.view(_WHOLE_ENTRY)[used].view(np.uint8)}

    def restore(self, state: Tensors) -> None:
        self._entries[self._listed(USED)] = np.zeros((), ENTRY)
        used = state["used"]
        if len(used) and not (0 <= used.min() <= used.max() < len(self._entries)):
            raise ValueError("it has a weight that the model lacks")
        self._start_from(used, state["entries"].view(ENTRY).copy())

    def close(self) -> None:
        pass

    def _start_from(self, indices: np.ndarray, entries: np.ndarray) -> None:
        entries["is_used"] = True
        self._entries.view(_WHOLE_ENTRY)[indices] = entries.view(_WHOLE_ENTRY)
        self._table.lists[USED, : len(indices)], self._table.lengths[USED] = indices, len(indices)
        self._publish(is_whole=True)

    def _publish(self, is_whole: bool) -> None:
        patch = new_patch(
            *publish(self._table, self._listed(USED if is_whole else CHANGED), is_whole)
        )
        self._patches: tuple = (patch,) if is_whole else (*self._patches, patch)
        self._table.lengths[CHANGED] = 0

    def _listed(self, which: int) -> np.ndarray:
        return self._table.lists[which, : self._table.lengths[which]]
