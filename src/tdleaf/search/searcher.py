"""A model with its search tables, for Python to call."""

from dataclasses import dataclass

import numpy as np

from tdleaf.errors import InputError
from tdleaf.games.engine import Board, Move
from tdleaf.games.hooks import GameState
from tdleaf.games.interface import load_game
from tdleaf.jit.records import aligned_zeros, new
from tdleaf.models.interface import Model
from tdleaf.search.evaluation_cache import NEAR_SLOTS, SLOTS
from tdleaf.search.hooks import begin, clear_search, deepen, evaluate_root
from tdleaf.search.scores import MAX_DEPTH, moves_to_mate
from tdleaf.search.transposition import ENTRY

DEFAULT_HASH_MB = 16
_UNLIMITED = 2**62


@dataclass(frozen=True)
class SearchResult:
    line: list[Move]  # the principal variation, captures past the depth limit included
    score: float  # for the side to move: whole centipawns, or from expectimax, expected points
    depth: int
    nodes: int
    mate: int | None  # moves to mate, negative if the side to move is mated

    @property
    def move(self) -> Move:
        return self.line[0]


class Searcher:
    """Not for two threads at once, except that any thread may call `stop`."""

    def __init__(
        self, model: Model, hash_mb: float = DEFAULT_HASH_MB, sharing: "Searcher | None" = None
    ) -> None:
        """With `sharing`, it uses that searcher's transposition table and evaluation cache."""
        self.engine = load_game(model.game).engine
        self.state, self._bound = new(self.engine.search), self.engine.bound
        entries = int(hash_mb * 2**20) // ENTRY.itemsize
        self._table: np.ndarray = sharing._table if sharing else aligned_zeros(entries, ENTRY)
        self.state.table_address, self.state.table_size = self._table.ctypes.data, len(self._table)
        self._cache: np.ndarray = sharing._cache if sharing else np.zeros(SLOTS, np.int64)
        self.state.cache_address = self._cache.ctypes.data
        self.state.selective = self.state.quiescent = True
        self.set_limits()
        self.set_model(model)
        self.new_game()

    def set_model(self, model: Model) -> None:
        """Call `new_game` before the next search: the table holds the old model's scores."""
        self.engine.set_weights(self.state.weights, model)
        self._slots = SLOTS if model.architecture.is_costly else NEAR_SLOTS
        self.state.cache_size, self._cache[: self._slots] = self._slots, 0

    def set_limits(self, depth: int | None = None, nodes: int | None = None) -> None:
        self.state.max_depth = max(1, min(MAX_DEPTH if depth is None else depth, MAX_DEPTH))
        self.state.max_nodes = max(1, min(_UNLIMITED if nodes is None else nodes, _UNLIMITED))
        self.state.stop[0] = False

    def fit_table_to_limits(self) -> None:
        """Use only as much of the table as small searches need, since each game clears it."""
        entries = min(1024 << min(int(self.state.max_depth), 20), 64 * int(self.state.max_nodes))
        self.state.table_size = min(max(entries, 1024), len(self._table))
        self.state.cache_size = self._slots if entries > 2 * SLOTS else NEAR_SLOTS

    def keep_to(self, moves: list[int]) -> None:
        """Search only these legal moves at the root, or all if there are none."""
        self.state.root_moves[: len(moves)], self.state.root_move_count = moves, len(moves)

    def new_game(self) -> None:
        self._bound(clear_search)(self.state)

    def stop(self) -> None:
        """Holds until limits are next set."""
        self.state.stop[0] = True

    def evaluate(self, board: Board) -> float:
        """As a score, without search."""
        self._bound(begin)(self.state, self.engine.state_of(board))
        return self._bound(evaluate_root)(self.state)

    def search(self, game: GameState) -> SearchResult:
        self.begin(game)
        self.finish()
        return self.result()

    def finish(self) -> None:
        """Deepen until a limit is reached."""
        self._bound(deepen)(self.state, MAX_DEPTH)

    def begin(self, game: GameState) -> None:
        if game.move_count == 0:
            raise InputError("the game is over: there is no move to search")
        self._bound(begin)(self.state, game)

    def deepen(self) -> bool:
        """Search one ply deeper. False if a limit came first."""
        depth = int(self.state.depth) + 1
        self._bound(deepen)(self.state, depth)
        return bool(self.state.depth == depth)

    @property
    def mate(self) -> int | None:
        return moves_to_mate(int(self.state.score)) if self.engine.uses_alpha_beta else None

    def result(self) -> SearchResult:
        state = self.state
        line = self.engine.line_of(state.line.moves[: state.line.length].tolist())
        figures = state.score.item(), int(state.depth), int(state.node_count)
        return SearchResult(line, *figures, self.mate)
