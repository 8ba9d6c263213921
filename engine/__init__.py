"""Chess itself: rules, search, evaluators, the model file and the trajectory record."""
