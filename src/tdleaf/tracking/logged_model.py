"""A run's model as an MLflow model: the model file, a signature, and the name of our loader."""

import hashlib
import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, LoggedModelStatus
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from tdleaf.models.file import read_model_file

_NAME = "model"
_DIGEST = "tdleaf.file_sha256"


def log_model(client: MlflowClient, run_id: str, file: Path) -> None:
    """Each new file is a new logged model, so that a registered version keeps its weights.

    MLflow loads a run's newest model, and registers the one at its highest step.
    """
    run, digest = client.get_run(run_id), hashlib.sha256(file.read_bytes()).hexdigest()
    experiment, condition = run.info.experiment_id, f"source_run_id = '{run_id}'"
    try:
        newest = client.search_logged_models([experiment], f"name = '{_NAME}' AND {condition}")[:1]
    except MlflowException as error:
        if error.error_code == "ENDPOINT_NOT_FOUND":  # a server older than MLflow 3
            return
        raise
    model = next((model for model in newest if model.tags.get(_DIGEST) == digest), None)
    model = model or client.create_logged_model(experiment, _NAME, run_id, {_DIGEST: digest})
    if model.status == LoggedModelStatus.READY:
        return
    earlier = run.outputs.model_outputs if run.outputs else []
    outputs = {output.model_id: output.step for output in earlier}
    if model.model_id not in outputs:
        steps = (metric.step for metric in run.data.to_proto().metrics)
        step = max([0, *steps, *outputs.values()])
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step)])
    with tempfile.TemporaryDirectory() as folder:
        mlflow.pyfunc.save_model(
            folder,
            loader_module="tdleaf.pyfunc",
            data_path=str(file),
            mlflow_model=Model(run_id=run_id, model_id=model.model_id, signature=_signature(file)),
            pip_requirements=[f"tdleaf=={version('tdleaf')}"],
        )
        client.log_model_artifacts(model.model_id, folder)
    client.finalize_logged_model(model.model_id, "READY")


def _signature(file: Path) -> ModelSignature:
    value = "long" if read_model_file(file).game in ("chess", "xiangqi") else "double"
    return ModelSignature(
        Schema([ColSpec("string", "position")]),
        Schema([ColSpec(value, "value"), ColSpec("string", "move")]),
        ParamSchema([ParamSpec("depth", "long", 0), ParamSpec("nodes", "long", 0)]),
    )
