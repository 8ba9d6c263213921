"""How many cores this process may really use."""


def usable_cores() -> int:
    """Within its CPU affinity and its container's quota."""
    from joblib import cpu_count  # slow to import, and refusals do not need it

    return cpu_count()
