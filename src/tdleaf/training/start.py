"""The point that training starts from: random weights, a given model, or a checkpoint."""

from dataclasses import dataclass

from tdleaf.actors.specs import RolloutSpec
from tdleaf.config.forecast import Machine
from tdleaf.config.schema import Config, ReplaySettings
from tdleaf.errors import InputError
from tdleaf.games.interface import load_game
from tdleaf.jit.cache import compile_lock
from tdleaf.learner.learner import Hyperparameters, Learner
from tdleaf.models.interface import Model
from tdleaf.search.limits import Limit
from tdleaf.training.folder import CHECKPOINTS
from tdleaf.training.run import Run
from tdleaf.training.state import RunState


@dataclass(frozen=True)
class Start:
    learner: Learner
    state: RunState
    playing: list[Model]  # the weights for the first rounds; the others get the learner's


def start_from(run: Run, machine: Machine) -> Start:
    config, checkpoint, game = run.config, run.checkpoint, load_game(run.config.game)
    if checkpoint is None:
        model = game.initial_model(config)
        state = RunState(
            opponent_nodes=config.sparring.nodes, started_from=model.origin, machine=machine
        )
        return Start(Learner(model, config, game.engine.step), state, [])
    try:
        learner = Learner(checkpoint.playing[0], config, game.engine.step)
        learner.restore(checkpoint.learner, game.are_sound)
    except (IndexError, KeyError, ValueError) as error:
        raise InputError(f"{run.folder / CHECKPOINTS}: the newest is damaged: {error}") from None
    state = checkpoint.state.model_copy(update={"resumed_from_games": checkpoint.state.games})
    if checkpoint.settings["sparring.nodes"] != config.sparring.nodes:
        state.opponent_nodes = config.sparring.nodes
    return Start(learner, state, checkpoint.playing)


def warm_up(config: Config) -> None:
    """Compile what this run needs, or load it, so that no training time goes on that."""
    game = load_game(config.game)
    from_scratch = config.model.model_copy(update={"init": "random"})
    model = game.initial_model(config.model_copy(update={"model": from_scratch}))
    spec = RolloutSpec(seed=0, first_game=0, games=1, limit=Limit(depth=1), keeps_moves=True)
    rollout = game.actor().rollout(spec, model)
    games, transcripts = rollout.games, rollout.transcripts
    game.scale()
    with compile_lock(), game.blamed():
        if transcripts and "parquet" in config.keep.formats:
            game.table(transcripts, config)
        if transcripts:
            game.text(transcripts, "")  # for the sample games too
        small = config.model_copy(update={"replay": ReplaySettings(batches=1, positions=10_000)})
        Learner(model, small, game.engine.step).update(
            games, Hyperparameters(0.5, rate=0, replays=1)
        )
        game.metrics(model, games)
