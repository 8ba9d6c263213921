"""What chess and xiangqi have in common: alpha-beta, with accumulators over pieces and squares."""

from abc import abstractmethod

import numpy as np

from tdleaf.games.engine import Engine
from tdleaf.jit.records import Record
from tdleaf.models.evaluation import set_weights
from tdleaf.models.interface import Model


class BoardEngine(Engine):
    layout: np.dtype

    @abstractmethod
    def perspectives(self, king_buckets: int, is_nnue: bool) -> np.ndarray:
        """For the layout."""

    def set_weights(self, weights: Record, model: Model) -> None:
        set_weights(weights, model)
