"""TD-Leaf(λ) for chess. Importing this starts nothing, and loads neither Ray nor MLflow."""

from tdleaf.api import Player, RatedPlayer, TrainedRun, load_model, match, plan, rate, resume, train
from tdleaf.errors import InputError, TdleafError
from tdleaf.returns import lambda_returns, n_step_returns, tabular_td_lambda

__all__ = [
    "InputError",
    "Player",
    "RatedPlayer",
    "TdleafError",
    "TrainedRun",
    "lambda_returns",
    "load_model",
    "match",
    "n_step_returns",
    "plan",
    "rate",
    "resume",
    "tabular_td_lambda",
    "train",
]
