"""Telling a model in MLflow from one on disk."""


def is_mlflow_uri(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("runs:/", "models:/"))
