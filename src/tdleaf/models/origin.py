"""What a model's record of its origin says about how much it has learned."""

from typing import Any, TypeGuard

_UNRECORDED = 100_000  # it may be well tuned, and a beginner's steps would undo that
_MOST = 10**13


def experience(origin: dict[str, Any]) -> int:
    """Its games, with those of the models that it started from. A file may hold anything."""
    games, settings, earlier = map(origin.get, ("games", "settings", "started_from"))
    if not _is_count(games):
        return _UNRECORDED
    before = settings.get("model.experience") if isinstance(settings, dict) else None
    if not _is_count(before):
        before = experience(earlier) if isinstance(earlier, dict) else 0
    return min(games + before, _MOST)


def _is_count(value: Any) -> TypeGuard[int]:
    return type(value) is int and value >= 0
