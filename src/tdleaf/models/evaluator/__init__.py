"""An evaluator of the user's own, whose output is added to a model's."""
