"""All of MLflow: a run's events, the process that syncs them, and the UI."""
