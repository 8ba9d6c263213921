"""Who plays: a model, random moves or an outside engine."""
