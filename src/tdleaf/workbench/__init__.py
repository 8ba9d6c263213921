"""Training taken apart, for Python: models, games, a learner, callbacks and one update."""
