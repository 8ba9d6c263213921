"""TD-Leaf(λ) for chess and other games. Importing this loads neither Ray nor MLflow."""

from tdleaf.api import (
    RatedPlayer,
    ScoredPlayer,
    TrainedRun,
    allow,
    check_game,
    check_gradient,
    explain,
    load_model,
    match,
    plan,
    rate,
    resume,
    selfplay,
    train,
)
from tdleaf.errors import InputError, PluginError, TdleafError
from tdleaf.returns import lambda_returns, n_step_returns, tabular_td_lambda
from tdleaf.workbench.callbacks import Round
from tdleaf.workbench.games import Games
from tdleaf.workbench.learner import Learner
from tdleaf.workbench.player import Player

__all__ = [
    "Games",
    "InputError",
    "Learner",
    "Player",
    "PluginError",
    "RatedPlayer",
    "Round",
    "ScoredPlayer",
    "TdleafError",
    "TrainedRun",
    "allow",
    "check_game",
    "check_gradient",
    "explain",
    "lambda_returns",
    "load_model",
    "match",
    "n_step_returns",
    "plan",
    "rate",
    "resume",
    "selfplay",
    "tabular_td_lambda",
    "train",
]
