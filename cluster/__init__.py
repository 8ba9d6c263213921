"""Ray, and nothing else: connecting, local mode, the actor pool and its job queue."""
