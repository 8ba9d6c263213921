"""Trajectories in, weights out: TD rules, gradients, optimisers and replay."""
