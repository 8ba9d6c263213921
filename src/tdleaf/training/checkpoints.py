"""A run's whole state on disk."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tdleaf.errors import InputError
from tdleaf.models.file import architecture_from
from tdleaf.models.interface import Model, Tensors
from tdleaf.storage.container import Format, NewerFormatError
from tdleaf.training.folder import numbered_file, numbered_files
from tdleaf.training.migrations import add_rewards
from tdleaf.training.state import RunState

CHECKPOINT_FORMAT = Format("tdleaf checkpoint", limit_mb=8192, migrations=[add_rewards])
_KEPT = 2

log = logging.getLogger("tdleaf")
_IF_NOT_STORED = {"model.attack_width": 0}


@dataclass(frozen=True)
class Checkpoint:
    settings: dict[str, Any]
    given: list[str]  # the keys that the user set; the others follow the budget
    state: RunState
    learner: Tensors
    playing: list[Model]  # the weights of the next rounds, in order


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    models = {f"playing{number or ''}": model for number, model in enumerate(checkpoint.playing)}
    header = {
        "settings": checkpoint.settings,
        "given": checkpoint.given,
        "state": checkpoint.state.model_dump(),
        "models": {name: model.architecture.model_dump() for name, model in models.items()},
    }
    tensors = {f"learner/{key}": tensor for key, tensor in checkpoint.learner.items()}
    for name, model in models.items():
        tensors |= {f"{name}/{key}": tensor for key, tensor in model.tensors.items()}
    folder.mkdir(exist_ok=True)
    for leftover in [*folder.glob(".*.partial"), *folder.glob(".tmp??????")]:  # of a killed write
        leftover.unlink()
    path = numbered_file(folder, checkpoint.state.games)
    CHECKPOINT_FORMAT.save(path, header, tensors)
    for old in [other for other in _newest_first(folder) if other <= path][_KEPT:]:
        old.unlink()


def latest_checkpoint(folder: Path) -> Checkpoint | None:
    """The newest that is whole. Damaged ones are reported and set aside."""
    damaged: dict[Path, InputError] = {}
    for path in _newest_first(folder):
        try:
            checkpoint = _read(path)
        except NewerFormatError:
            raise
        except InputError as error:
            damaged[path] = error
            continue
        for bad_path, cause in damaged.items():
            log.warning("%s. Using %s instead.", cause, path.name)
            bad_path.replace(folder / "damaged")
        return checkpoint
    if damaged:
        raise InputError("\n".join(map(str, damaged.values())))
    return None


def _read(path: Path) -> Checkpoint:
    header, tensors = CHECKPOINT_FORMAT.load(path)

    def group(name: str) -> Tensors:
        return {
            key.partition("/")[2]: value
            for key, value in tensors.items()
            if key.startswith(f"{name}/")
        }

    try:
        shapes = header["models"].items()
        models = [Model(architecture_from(shape), group(name)) for name, shape in shapes]
        state = RunState.model_validate(header["state"])
        settings = _IF_NOT_STORED | dict(header["settings"])
        return Checkpoint(settings, list(header["given"]), state, group("learner"), models)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: it is damaged: {error!r:.200}") from None


def _newest_first(folder: Path) -> list[Path]:
    return numbered_files(folder)[::-1]
