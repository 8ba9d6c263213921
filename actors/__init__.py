"""Weights in, trajectories out: self-play and sparring."""
