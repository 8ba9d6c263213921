"""Who plays in a match, from the names that users give. Nothing here is started yet."""

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tdleaf.errors import InputError
from tdleaf.games.interface import Game, game_name, load_game
from tdleaf.models.interface import Model
from tdleaf.models.lookup import model_path, read_model
from tdleaf.search.limits import Limit

PATIENCE = 60  # seconds that an outside engine may take for a move that is not timed
_DEBIAN_GAMES = "/usr/games"  # where Debian puts its engines; often not on PATH


@dataclass(frozen=True)
class PlayerSpec:
    """A model, an outside engine's command, or neither, which moves at random."""

    name: str
    limit: Limit
    model: Model | None = None
    command: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    patience: float = PATIENCE
    random_percent: int = 0  # of a model's moves
    told_game: str = "chess"  # if it has no model to tell

    @property
    def game(self) -> str:
        return self.model.game if self.model else self.told_game

    @property
    def is_random(self) -> bool:
        return not (self.model or self.command)

    @property
    def as_given(self) -> object:
        return self.name, self.game, self.limit, self.command, sorted(self.options.items())


def player_spec(
    player: str | os.PathLike[str] | Model,
    limit: Limit,
    options: Mapping[str, object] | None = None,
    patience: float = PATIENCE,
) -> PlayerSpec:
    name = "model" if isinstance(player, Model) else os.fspath(player)
    if not 0 < patience < 10**6:
        raise InputError(f"patience = {patience}: should be a positive number of seconds")
    if name.lower().startswith("uci:"):
        texts = {key: str(value) for key, value in (options or {}).items()}
        return PlayerSpec(name, limit, None, engine_command(name), texts, patience)
    if options:
        raise InputError(f"{name}: only an outside engine (uci:COMMAND) takes options")
    if isinstance(player, Model):
        return PlayerSpec(name, limit, player)
    if name.lower() == "random":
        return PlayerSpec(name, limit)
    if name != "material" and find_program(name) and not model_path(name).exists():
        raise InputError(f"{name}: there is no such model. For the engine, write uci:{name}")
    return PlayerSpec(name, limit, read_model(player))


def engine_command(player: str) -> tuple[str, ...]:
    """The words of `uci:COMMAND`, split as a shell would. No shell runs them."""
    text = player.partition(":")[2]
    try:
        words = [text] if find_program(text) else shlex.split(text)
    except ValueError as error:
        raise InputError(f"{player}: {error}") from None
    return (program_at(words[0] if words else "", player), *words[1:])


def program_at(name: str, as_typed: str = "") -> str:
    if not (found := find_program(name)):
        raise InputError(f"{as_typed or name}: there is no such program")
    return str(Path(found).absolute())


def find_program(name: str) -> str | None:
    path = os.pathsep.join([*os.get_exec_path(), _DEBIAN_GAMES])
    return shutil.which(os.path.expanduser(name), path=path)  # noqa: PTH111


def in_one_game(specs: list[PlayerSpec], game: str | None) -> list[PlayerSpec]:
    """`random`, `material` and outside engines take the game that is given, or a model's."""
    known = [(spec.name, spec.game) for spec in specs if spec.model and not _is_material(spec)]
    told = [("--game", game_name(game))] if game else []
    (first, name), *others = told + known or [("", "chess")]
    for other, theirs in others:
        if theirs != name:
            raise InputError(f"games cannot be mixed: {first} is {name}, and {other} is {theirs}")
    return [_playing(spec, load_game(name)) for spec in specs]


def _playing(spec: PlayerSpec, game: Game) -> PlayerSpec:
    if spec.command and not game.speaks_uci:
        raise InputError(f"{spec.name}: UCI is for chess and xiangqi, and this is {game.name}")
    if _is_material(spec) and game.baseline_name != "material":
        raise InputError(f"{game.name} has no material to count. Use `random`, or a model.")
    model = game.baseline() if _is_material(spec) else spec.model
    return replace(spec, model=model, told_game=game.name)


def _is_material(spec: PlayerSpec) -> bool:
    return spec.name.lower() == "material"
