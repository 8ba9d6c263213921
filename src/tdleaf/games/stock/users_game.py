"""A game from a user's file."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import logging
from collections.abc import Iterator
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from tdleaf.errors import TdleafError
from tdleaf.games.stock.game import StockGame
from tdleaf.games.stock.rules import OPTIONAL, REQUIRED, Sizes
from tdleaf.models.stock.architecture import MOST_TABLE_FEATURES
from tdleaf.plugins.allowed import Reference
from tdleaf.plugins.plugin import Plugin
from tdleaf.storage.files import write_text
from tdleaf.system.user_folders import cache_folder
from tdleaf.system.version import code_digest

if TYPE_CHECKING:
    from tdleaf.arena.ladder.rungs import Ladder
    from tdleaf.config.schema import Config
    from tdleaf.games.stock.engine import StockEngine
    from tdleaf.rating.scale import Scale

_LIMITS = {
    "PLAYERS": (1, 2),
    "MOVES": (1, 2**62),
    "MOST_MOVES": (1, 65_536),
    "FEATURES": (1, MOST_TABLE_FEATURES),
    "MOST_ACTIVE": (1, 1024),
    "OPENING_PLIES": (0, 100),
}
_ALPHA_BETA_LIMITS = {"MOVES": 65_000, "MOST_MOVES": 496}
_LARGEST_STATE = 4096
_NOTATION = ("show", "write", "read", "move_name", "milestone")
_RUNG_NODES = (10, 40, 160, 640, 2500, 10_000)
_CALIBRATION_PAIRS = 100

log = logging.getLogger("tdleaf")


class UsersGame(StockGame):
    """Nothing is known of its costs, so they are guessed from its sizes."""

    usual_steps = 30

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = self.file = plugin
        self.name = str(Reference(plugin.name, digest=plugin.digest))
        sizes = _checked_sizes(plugin)
        self.opening_plies = getattr(plugin.module, "OPENING_PLIES", 0 if sizes.has_chance else 4)
        self.usual_moves = min(sizes.moves, 20)
        self.branching = (
            2.0 if sizes.uses_alpha_beta else self.usual_moves * (1 + 9 * sizes.has_chance)
        )
        self.usual_settings = {"play.opening_plies": 2 * self.opening_plies}
        if sizes.uses_alpha_beta:  # its search is cheap, so the time is better spent on the net
            self.deeper_at, self.usual_settings["model.width"] = (0, 2_000_000), 192
        super().__init__(sizes)

    @functools.cached_property
    def functions(self) -> dict[str, Any]:
        """Compiled, with bounds checks."""
        from tdleaf.jit.pointers import checked

        made: dict[Any, Any] = {}
        names = (name for name in (*REQUIRED, *OPTIONAL) if self.file.has(name))
        with self.file.blamed():
            return {name: checked(self.file.function(name), made) for name in names}

    @functools.cached_property
    def engine(self) -> StockEngine:
        from tdleaf.games.stock.engine import StockEngine

        notation = _Notation(self.file)
        return StockEngine(self.name, self.sizes, notation, (), self.functions, self._salt)

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Compiled code knows no line, so the rules are checked to find one."""
        from tdleaf.games.stock.checks import check_rules

        try:
            yield
        except (TdleafError, OSError, EOFError):
            raise
        except Exception as error:
            check_rules(self)
            raise self.file.fault(f"{type(error).__name__}: {str(error)[:300]}") from error

    def check(self, config: Config, is_local: bool) -> None:
        from tdleaf.games.stock.checks import check_rules

        check_rules(self, plies=500)

    def ladder(self) -> Ladder:
        return self._ladder

    def scale(self) -> Scale:
        """Its rungs are rated when they are first needed."""
        from tdleaf.arena.ladder.calibration import calibrate
        from tdleaf.arena.ladder.rungs import SCALE_FILE

        if self.players == 2 and not (path := self._ladder.folder / SCALE_FILE).exists():
            log.info("Rating the ladder for %s. The result is kept.", self.file.name)
            rungs, _ = calibrate(self, _CALIBRATION_PAIRS, neighbours=2)
            limit = {"nodes": 150} if self.uses_alpha_beta else {"depth": 1}
            scale = {"version": 1, "rungs": rungs, "most_pairs": 8192, **limit}
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, json.dumps(scale | {"intransitivity": [[0, 20]]}))
        return super().scale()

    @functools.cached_property
    def _ladder(self) -> Ladder:
        """An untrained model sees only wins and losses, so its strength comes from its search."""
        from tdleaf.arena.ladder.rungs import Ladder

        players: dict[str, dict[str, Any]] = {
            "random": {"depth": 1, "random_percent": 100},
            "rung_01": {"depth": 1, "random_percent": 50},
        }
        for nodes in _RUNG_NODES if self.uses_alpha_beta else _RUNG_NODES[:5:2]:
            players[f"rung_{len(players):02}"] = {"nodes": nodes}
        folder = cache_folder() / "ladders" / f"{self._salt}-{code_digest()[:12]}"
        untrained = {name: {"model": "untrained", **own} for name, own in players.items()}
        return Ladder(self.name, folder, untrained)

    @functools.cached_property
    def _salt(self) -> str:
        """With its constants, which are compiled in, and may have come from another file."""
        digest = hashlib.sha256(self.file.source.encode())
        for value in vars(self.file.module).values():
            if isinstance(value, np.ndarray | Real | tuple):
                digest.update(
                    value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode()
                )
        return digest.hexdigest()[:16]


class _Notation:
    """The file's plain Python functions, with any error blamed on it."""

    def __init__(self, plugin: Plugin) -> None:
        for name in filter(plugin.has, _NOTATION):
            setattr(self, name, plugin.blamed()(plugin.function(name)))


def _checked_sizes(plugin: Plugin) -> Sizes:
    rules = plugin.module
    for name in ("STATE", "MOVES", "FEATURES"):
        if not plugin.has(name):
            raise plugin.fault(f"it defines no {name}, which a game needs")
    for name, (least, most) in _LIMITS.items():
        value = getattr(rules, name, least)
        if not (isinstance(value, Integral) and least <= int(value) <= most):
            raise plugin.fault(f"{name} = {value!r:.40}: should be from {least} to {most:,}")
    if not (isinstance(points := getattr(rules, "POINTS", 1), Real) and 0 < float(points) <= 1e12):
        raise plugin.fault(f"POINTS = {points!r:.40}: should be a positive number")
    with plugin.blamed():
        fields = np.dtype(rules.STATE)
    if not fields.names or any(fields[name].base.kind not in "biuf" for name in fields.names):
        raise plugin.fault("STATE should be a NumPy dtype with named fields of numbers")
    sizes = Sizes.of(rules)
    if sizes.state.itemsize > _LARGEST_STATE:
        raise plugin.fault(f"STATE has more than {_LARGEST_STATE:,} bytes")
    for name, most in _ALPHA_BETA_LIMITS.items() if sizes.uses_alpha_beta else ():
        if getattr(rules, name, 1) > most:
            raise plugin.fault(f"{name} is more than {most:,}, the most that alpha-beta takes")
    for name in (*REQUIRED, *["player"] * (sizes.players - 1), *["happen"] * sizes.has_chance):
        plugin.function(name)
    return sizes
