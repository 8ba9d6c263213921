"""All of Ray: start-up, the actor pool, the training loop, checkpoints and sweeps."""
