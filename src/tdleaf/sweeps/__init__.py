"""Training a grid of settings, and comparing the results."""
