"""TD-Leaf(λ) for chess. Importing this starts nothing, and loads neither Ray nor MLflow."""

from importlib.util import find_spec
from pathlib import Path


def _refuse_shadowed_packages() -> None:
    for name in ("actors", "arena", "cluster", "engine", "learner", "tracking"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).parent.parent != Path(__file__).parent.parent:
            raise ImportError(
                f"{spec.origin} hides tdleaf's own package `{name}`. Rename it, or run your "
                "script from another folder or with `python -P`."
            )


_refuse_shadowed_packages()

from engine.errors import InputError, TdleafError  # noqa: E402
from tdleaf.api import Player, TrainedRun, load_model, match, resume, train  # noqa: E402
from tdleaf.rules import lambda_returns, n_step_returns, tabular_td_lambda  # noqa: E402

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
