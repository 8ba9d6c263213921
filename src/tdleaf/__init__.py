"""TD-Leaf(λ) for chess. Importing this starts nothing, and loads neither Ray nor MLflow."""

from tdleaf.api import Player, TrainedRun, load_model, match, resume, train
from tdleaf.errors import InputError, TdleafError
from tdleaf.returns import lambda_returns, n_step_returns, tabular_td_lambda

__all__ = [
    "InputError",
    "Player",
    "TdleafError",
    "TrainedRun",
    "lambda_returns",
    "load_model",
    "match",
    "n_step_returns",
    "resume",
    "tabular_td_lambda",
    "train",
]
