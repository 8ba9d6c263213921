"""How many cores this process may really use."""

from joblib import cpu_count


def usable_cores() -> int:
    """Within its CPU affinity and its container's quota."""
    return cpu_count()
