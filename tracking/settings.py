"""Where in MLflow a run goes."""

from pydantic import Field

from engine.settings import Section


class TrackingSettings(Section):
    experiment: str = Field("tdleaf", min_length=1, max_length=200)
    """The MLflow experiment."""
    name: str = Field("", max_length=200)
    """The run's name in MLflow. If empty, it is the name of the run's folder."""
