"""The training loop, its rounds, checkpoints and the run folder. It knows no game."""
