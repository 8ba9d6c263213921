"""A program that prints the UI's page of our runs, and saves the view that the page opens on."""

import json
from typing import Any

from tdleaf.tracking.client import client_for
from tdleaf.tracking.programs import answer_with
from tdleaf.tracking.store import store_uri
from tdleaf.tracking.tags import CELL_ELO, DEPTH, LAMBDA, ORDER, SWEEP

# In pixels. A window 1280 wide has room for them all, down to the description's first words.
_ALWAYS_SHOWN = {"attributes.`Run Name`": 245, "runDateAndNestInfo": 110}
_COLUMNS = {
    "metrics.`win_rate`": 74,
    "metrics.`elo`": 54,
    f"tags.`{CELL_ELO}`": 126,
    f"tags.`{SWEEP}`": 68,
    f"tags.`{LAMBDA}`": 74,
    f"tags.`{DEPTH}`": 60,
    "attributes.`Description`": 500,
}
_CHARTS = ("win_rate", "elo")


def page_of_runs(uri: str) -> str:
    """Of the experiment that has the latest run of ours."""
    client = client_for(uri)
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(ids, "tags.`mlflow.source.name` = 'tdleaf'", max_results=1)
    if not runs:
        return "/"
    experiment = runs[0].info.experiment_id
    client.set_experiment_tag(experiment, "mlflow.sharedViewState.tdleaf", json.dumps(_view()))
    return (
        f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey=tdleaf"
    )


def _view() -> dict[str, Any]:
    """Left alone, the table has no settings or metrics, and the charts go by the alphabet."""
    sections = [
        {"uuid": name, "name": name, "display": True, "isReordered": True}
        for name in ("Strength", "Model metrics")
    ]
    charts = [
        {"uuid": key, "type": "LINE", "metricKey": key, "metricSectionId": "Strength"}
        | {"xAxisKey": "step", "scaleType": "linear", "lineSmoothness": 0, "runsCountToCompare": 10}
        for key in _CHARTS
    ]
    return {
        "orderByKey": f"tags.`{ORDER}`",
        "orderByAsc": False,
        "selectedColumns": list(_COLUMNS),
        "columnOrder": [*_ALWAYS_SHOWN, *_COLUMNS],
        "columnWidths": _ALWAYS_SHOWN | _COLUMNS,
        "compareRunSections": sections,
        "compareRunCharts": charts,
        "isAccordionReordered": True,
    }


if __name__ == "__main__":
    answer_with(lambda: page_of_runs(store_uri()))
