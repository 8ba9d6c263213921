"""What a run is to do, settled and checked before anything starts."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tdleaf.cluster.options import MAX_ACTORS
from tdleaf.config.build import build_config, settings_of
from tdleaf.config.effects import check_effects
from tdleaf.config.forecast import Machine
from tdleaf.config.schema import Config
from tdleaf.config.sources import BUDGET, KEYS, Settings, Source, merge, read_file
from tdleaf.errors import InputError
from tdleaf.models.file import FILE_NAME, read_model_file
from tdleaf.system.resources import usable_cores
from tdleaf.training.checkpoints import Checkpoint, latest_checkpoint
from tdleaf.training.folder import CHECKPOINTS, CONFIG, SUMMARY, read_summary
from tdleaf.training.state import RunState

# The stored state was made under these, and means nothing under others.
_FIXED = (
    "seed",
    "model.",
    "optimiser.kind",
    "replay.positions",
    "td.rule",
    "play.book",
    "tracking.",
)

log = logging.getLogger("tdleaf")


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    given: list[str]  # the keys that the user set
    checkpoint: Checkpoint | None = None
    most_cores: int = MAX_ACTORS  # on one machine, more actors than cores add nothing

    def machine(self, actors: int) -> Machine:
        return Machine(max(min(actors, self.most_cores), 1), usable_cores())

    def planned_for(self, actors: int) -> "Run":
        """A run of minutes that has not begun is planned once its cores are known."""
        if self.checkpoint or self.config.games:
            return self
        settings = settings_of(self.config)
        own = Source(
            CONFIG, {key: settings[key] for key in settings.keys() & {*self.given, *BUDGET}}
        )
        return replace(self, config=build_config([own], machine=self.machine(actors)))

    def rest_planned_for(self, machine: Machine, state: RunState) -> Config:
        """What is left of its minutes, on other cores."""
        own = _held(CONFIG, settings_of(self.config), self.given)
        return build_config([own], is_new=False, machine=machine, start=state.position)

    @property
    def is_finished(self) -> bool:
        """Its budget is spent, and its last model and summary were written."""
        if not ((self.folder / SUMMARY).exists() and (self.folder / FILE_NAME).exists()):
            return False
        summary = read_summary(self.folder)
        is_spent = self.config.progress(summary["games"], summary["seconds"]) >= 1
        is_latest = self.checkpoint is None or self.checkpoint.state.games <= summary["games"]
        return is_spent and is_latest and summary["status"] == "finished"


def resumed_run(folder: Path, changes: list[Source]) -> Run:
    """Edits to the folder's config.toml count as changes too."""
    checkpoint, on_file = latest_checkpoint(folder / CHECKPOINTS), read_file(folder / CONFIG)
    if checkpoint is None:
        return _without_checkpoint(folder, on_file, changes)

    def config_after(sources: list[Source]) -> Config:
        return _changed_config(checkpoint, on_file.name, sources)

    stored, state = checkpoint.settings, checkpoint.state
    edits = {key: value for key, value in on_file.settings.items() if stored.get(key) != value}
    changes = [_without_planned(Source(on_file.name, edits), config_after), *changes]
    run = Run(
        folder, config_after(changes), sorted({*checkpoint.given, *merge(changes)}), checkpoint
    )
    _check_fixed(stored, run.config)
    check_effects(changes, [run.config])
    _check_budget(run, stored, state.games, state.seconds)
    before, now = stored["td.target"], run.config.td.target
    if before != now and before.partition("#")[0] == now.partition("#")[0]:
        log.warning("%s has been edited. The run goes on with the new code.", now.partition("#")[0])
    return run


def _without_checkpoint(folder: Path, on_file: Source, changes: list[Source]) -> Run:
    """It never began, or else its checkpoints were deleted and its model must be left alone."""
    has_model = (folder / FILE_NAME).exists()
    if has_model and read_model_file(folder / FILE_NAME).origin.get("games") != 0:
        sources = [on_file, *changes]
        run = Run(folder, build_config(sources, is_new=False), list(merge(sources)))
        if not run.is_finished:
            raise InputError(
                f"{folder}: it has no checkpoint to go on from. To train its model further, start "
                f"a new run with --set model.init={folder}"
            )
        summary, before = read_summary(folder), build_config([on_file], is_new=False)
        _check_budget(run, settings_of(before), summary["games"], summary["seconds"])
        return run
    sources = [_without_planned(on_file, build_config), *changes]
    run = Run(folder, build_config(sources), list(merge(sources)))
    check_effects(changes, [run.config])
    return run


def _changed_config(checkpoint: Checkpoint, source: str, changes: list[Source]) -> Config:
    """A planned setting stays as it is, unless the changes give it another plan or budget."""
    stored, changed, state = checkpoint.settings, merge(changes), checkpoint.state
    own = _held(source, stored, checkpoint.given)

    def built(*sources: Source) -> Config:
        return build_config(list(sources), False, state.machine, state.position)

    if any(stored.get(key) != changed[key] for key in changed.keys() & BUDGET):
        return built(own, *changes)
    before, after = settings_of(built(own)), settings_of(built(own, *changes))
    kept = {key: value for key, value in stored.items() if before.get(key) == after.get(key)}
    return built(Source(source, kept), own, *changes)


def _is_fixed(key: str) -> bool:
    return key == "game" or key.startswith(_FIXED)


def _held(source: str, settings: Settings, given: list[str]) -> Source:
    """What no new plan may change in a run that has begun."""
    held = {*given, *BUDGET}
    return Source(source, {key: settings[key] for key in settings if key in held or _is_fixed(key)})


def _without_planned(written: Source, config_from: Callable[[list[Source]], Config]) -> Source:
    """Only what the user chose: config.toml also holds every value that follows from the rest."""
    chosen = written.settings

    def drop_if_planned(keys: set[str]) -> Settings:
        others = {key: chosen[key] for key in chosen if key not in keys}
        try:
            planned = settings_of(config_from([written._replace(settings=others)]))
        except InputError:
            return chosen
        return {
            key: chosen[key] for key in chosen if key in others or planned.get(key) != chosen[key]
        }

    # All at once first, since a planned setting that is given changes the plan for the others.
    chosen = drop_if_planned({key for key, field in KEYS.items() if field.is_required()})
    for key in list(chosen):
        chosen = drop_if_planned({key})
    return written._replace(settings=chosen)


def _check_fixed(stored: Settings, config: Config) -> None:
    for key, value in settings_of(config).items():
        before = stored.get(key, value if KEYS[key].is_required() else KEYS[key].default)
        is_fixed = _is_fixed(key) or (key == "sparring.opponents" and not (before and value))
        if is_fixed and before != value:
            raise InputError(
                f"{key} cannot change from {before!r} in a run that has begun. "
                "Start a new run from this one's model, with model.init."
            )


def _check_budget(run: Run, stored: Settings, games: int, seconds: float) -> None:
    """A change needs some budget left to act on."""
    now = settings_of(run.config)
    changed = [
        key for key in now if stored.get(key, None if key in BUDGET else now[key]) != now[key]
    ]
    progress = run.config.progress(games, seconds)
    if progress > 1 and set(changed) & set(BUDGET):
        raise InputError(
            f"{run.folder}: the budget is the new total, and the run is past it already, "
            f"with {games:,} games in {seconds / 60:.2f} minutes"
        )
    if progress >= 1 and changed and not set(changed) & set(BUDGET):
        raise InputError(
            f"{run.folder}: {changed[0]} has no effect, since the run has spent its budget. "
            "Give a larger --minutes or --games too."
        )
