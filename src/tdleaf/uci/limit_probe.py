"""Which limits an outside engine obeys. UCI has no way to ask, so short searches find out."""

from contextlib import suppress

from tdleaf.arena.players.builtin import PlayerFault
from tdleaf.errors import InputError
from tdleaf.search.limits import Limit
from tdleaf.uci.client import Effort, UciPlayer

# An engine obeys if it keeps to the first amount, and does more when it is given a later one.
_AMOUNTS: dict[str, tuple[float, ...]] = {
    "nodes": (1000, 30_000, 300_000),
    "depth": (1, 5, 9),
    "seconds": (0.01, 0.2, 1.5),
}
_NODES_BETWEEN_POLLS = 100_000  # old engines look at their limits this seldom
_INSTANT_SECONDS = 0.25


class LimitProbe:
    def __init__(self, player: UciPlayer) -> None:
        self._player, self._verdicts = player, dict[str, bool]()
        self._has_searched = False

    def obeys(self, kind: str) -> bool:
        if kind not in self._verdicts:
            self._verdicts[kind] = False
            with suppress(PlayerFault):
                self._verdicts[kind] = self._try(kind)
        return self._verdicts[kind]

    def first_obeyed(self) -> str | None:
        return next(filter(self.obeys, _AMOUNTS), None)

    def check(self) -> None:
        """An engine that shows no sign of searching, such as a random mover, may have any limit."""
        spec = self._player.spec
        for kind in _AMOUNTS:
            if getattr(spec.limit, kind) is None or self.obeys(kind):
                continue
            working = [f"--{other}" for other in _AMOUNTS if self.obeys(other)]
            if working or self._has_searched:
                raise InputError(
                    f"{spec.name} ignores a limit of {kind}, so it would not play at {spec.limit}. "
                    f"Limit it with {' or '.join([*working, '--clock'])}."
                )

    def _try(self, kind: str) -> bool:
        least, *larger = _AMOUNTS[kind]
        first = self._search(kind, least)
        if not _keeps_to(kind, least, first):
            return False
        if getattr(self._player.spec.limit, kind) == getattr(first, kind) == least:
            return True
        return any(_does_more(kind, more, first, self._search(kind, more)) for more in larger)

    def _search(self, kind: str, amount: float) -> Effort:
        effort = self._player.try_limit(Limit.model_validate({kind: amount}))
        took_time = effort.has_ended and effort.seconds > _INSTANT_SECONDS
        self._has_searched |= effort.nodes > 0 or took_time
        return effort


def _keeps_to(kind: str, amount: float, effort: Effort) -> bool:
    if kind == "nodes" and effort.has_ended:
        return effort.nodes <= amount + _NODES_BETWEEN_POLLS
    if kind == "nodes":  # a slow engine may still be on its way
        return 0 < effort.nodes <= amount
    return effort.has_ended and (kind == "seconds" or effort.depth <= amount + 2)


def _does_more(kind: str, amount: float, first: Effort, later: Effort) -> bool:
    if kind == "seconds":
        return later.has_ended and later.seconds > first.seconds + amount / 3
    if not later.has_ended:
        return True
    if kind == "nodes" and later.nodes:
        return later.nodes > 3 * first.nodes
    if later.depth:
        return later.depth > first.depth + (kind == "nodes")
    return later.nodes > 3 * first.nodes or later.seconds > 3 * first.seconds + 0.02
