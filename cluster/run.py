"""What a run is to do, settled and checked before anything starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster.checkpoints import Checkpoint, latest_checkpoint
from cluster.config import build_config, settings_of
from cluster.folder import CHECKPOINTS, CONFIG, SUMMARY, read_summary
from cluster.layers import BUDGET, Layer, merge, read_file
from cluster.settings import Config
from engine.errors import InputError

# The stored state was made under these, and means nothing under others.
_FIXED = ("seed", "model.", "optimiser.kind", "replay.positions", "td.rule", "tracking.")


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    given: list[str]  # the keys that the user set
    checkpoint: Checkpoint | None = None

    @property
    def is_finished(self) -> bool:
        """Its budget is spent, and its last summary was written."""
        if self.checkpoint is None or not (self.folder / SUMMARY).exists():
            return False
        state, summary = self.checkpoint.state, read_summary(self.folder)
        is_spent = self.config.progress(state.games, state.seconds) >= 1
        return is_spent and summary["status"] == "finished" and summary["games"] == state.games


def resumed_run(folder: Path, changes: list[Layer]) -> Run:
    """Edits to the folder's config.toml count as changes too."""
    checkpoint = latest_checkpoint(folder / CHECKPOINTS)
    source, on_file = read_file(folder / CONFIG)
    if checkpoint is None:
        layers = [(source, on_file), *changes]
        return Run(folder, build_config(layers), list(merge(layers)))

    stored = checkpoint.settings
    edits = {key: value for key, value in on_file.items() if stored.get(key) != value}
    changes = [(source, edits), *changes]
    changed = merge(changes)
    # A new budget plans anew whatever the user has not set.
    is_replanned = any(stored.get(key) != changed[key] for key in changed.keys() & BUDGET)
    kept = {
        key: value
        for key, value in stored.items()
        if not is_replanned or key in checkpoint.given or key.startswith(_FIXED)
    }
    config = build_config([(source, kept), *changes], is_new=False)
    _check_changes(stored, config)
    state = checkpoint.state
    if is_replanned and config.progress(state.games, state.seconds) > 1:
        raise InputError(
            f"{folder}: the budget is the new total, and the run is past it already, "
            f"with {state.games:,} games in {state.seconds / 60:.2f} minutes"
        )
    return Run(folder, config, sorted({*checkpoint.given, *changed}), checkpoint)


def _check_changes(stored: dict[str, Any], config: Config) -> None:
    for key, value in settings_of(config).items():
        before = stored.get(key, value)
        is_fixed = key.startswith(_FIXED) or (
            key == "sparring.opponents" and not (before and value)
        )
        if is_fixed and before != value:
            raise InputError(
                f"{key} cannot change from {before!r} in a run that has begun. "
                "Start a new run from this one's model, with model.init."
            )
