"""A program that prints the UI's page of our runs. MLflow reads its environment on import."""

import json
import sys

from tdleaf.tracking.client import client_for
from tdleaf.tracking.redaction import describe
from tdleaf.tracking.store import store_uri

# The UI's table starts with no settings or metrics, and folds a sweep's runs unless it is sorted.
_VIEW = {
    "orderByKey": "metrics.`rating/elo`",
    "orderByAsc": False,
    "selectedColumns": [
        *(f"metrics.`{name}`" for name in ("rating/elo", "win_rate/material")),
        *(
            f"params.`{key}`"
            for key in ("td.lambda", "search.depth", "td.rule", "model.kind", "seed")
        ),
    ],
}


def page_of_runs(uri: str) -> str:
    """Of the experiment that has the latest run of ours."""
    client = client_for(uri)
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(ids, "tags.`mlflow.source.name` = 'tdleaf'", max_results=1)
    if not runs:
        return "/"
    experiment = runs[0].info.experiment_id
    client.set_experiment_tag(experiment, "mlflow.sharedViewState.tdleaf", json.dumps(_VIEW))
    return (
        f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey=tdleaf"
    )


if __name__ == "__main__":
    try:
        print(page_of_runs(store_uri()))
    except Exception as error:  # MLflow's, SQLAlchemy's or a database driver's
        print(describe(error))
        sys.exit(1)
