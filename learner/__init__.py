"""Trajectories in, weights out: returns, targets, optimisers and replay. It knows no game."""
