"""Sending weights to the actors. Of a sparse model, only the patches that are new go out."""

from typing import Any

from tdleaf.cluster.jobs import ActorPool
from tdleaf.models.interface import Model
from tdleaf.models.patches import without_patches


class Broadcasts:
    def __init__(self, pool: ActorPool) -> None:
        self._pool, self._sent = pool, dict[int, Any]()

    def send(self, model: Model) -> list[Any]:
        """What stands for the model at the end of a job's arguments."""
        rest, patches = without_patches(model)
        self._sent = {
            patch.token: self._sent.get(patch.token) or self._pool.broadcast(patch)
            for patch in patches
        }
        return [self._pool.broadcast(rest), *self._sent.values()]
