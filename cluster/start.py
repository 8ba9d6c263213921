"""The point that training starts from: random weights, a given model, or a checkpoint."""

from dataclasses import dataclass

from actors.actor import Batch
from arena.limits import Limit
from cluster.folder import CHECKPOINTS
from cluster.run import Run
from cluster.settings import Config
from cluster.state import RunState
from cluster.worker import ready_actor
from engine.errors import InputError
from engine.insight import Insight
from engine.jit import compile_lock
from engine.model import Model, material_model
from engine.model_file import read_model
from learner.learner import Learner, Lesson
from learner.parameters import random_model
from learner.settings import ReplaySettings


@dataclass(frozen=True)
class Start:
    learner: Learner
    state: RunState
    playing: Model  # the weights for the first round; the second gets the learner's
    snapshot: Model | None = None


def start_from(run: Run) -> Start:
    config, checkpoint = run.config, run.checkpoint
    if checkpoint is None:
        model = initial_model(config)
        state = RunState(opponent_nodes=config.sparring.nodes, started_from=model.origin)
        return Start(learner_for(config, model), state, model)
    try:
        learner = learner_for(config, checkpoint.models["playing"])
        learner.restore(checkpoint.learner)
    except (IndexError, KeyError, ValueError) as error:
        raise InputError(f"{run.folder / CHECKPOINTS}: the newest is damaged: {error}") from None
    state = checkpoint.state.model_copy(update={"resumed_from_games": checkpoint.state.games})
    if checkpoint.settings["sparring.nodes"] != config.sparring.nodes:
        state.opponent_nodes = config.sparring.nodes
    return Start(learner, state, checkpoint.models["playing"], checkpoint.models.get("snapshot"))


def initial_model(config: Config) -> Model:
    init, shape = config.model.init, config.model.shape
    if init == "random":
        return random_model(shape, config.seed)
    return material_model(shape.width) if init == "material" else read_model(init)


def learner_for(config: Config, model: Model) -> Learner:
    has_both_sides = not config.sparring.opponents
    return Learner(model, config.td, config.optimiser, config.replay, config.seed, has_both_sides)


def warm_up(config: Config) -> None:
    """Compile what this run needs, or load it, so that no training time goes on that."""
    model = material_model()
    batch = Batch(seed=0, first_game=0, games=1, limit=Limit(depth=1))
    games = ready_actor().play(batch, model).games
    with compile_lock():
        small = config.model_copy(update={"replay": ReplaySettings(positions=10_000)})
        learner_for(small, model).update(games, Lesson(lam=0.5, rate=0, replays=1))
        Insight(model, games.steps).piece_values()
