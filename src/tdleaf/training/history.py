"""A run's ratings, by the games that it had played. They are kept in its events."""

from pathlib import Path
from typing import Any

from tdleaf.rating.scale import Rating, Scale
from tdleaf.tracking.events import EventLog
from tdleaf.training.folder import SNAPSHOTS, numbered_file

_ENDS = "", "_low", "_high"


def read_ratings(folder: Path, scale: Scale) -> dict[int, Rating]:
    events, ratings = EventLog(folder), {}
    for event, _ in events.read() if events.path.exists() else ():
        if scale.measure in (values := event.get("values", {})) and "yardstick_games" in values:
            value, low, high = (values[scale.measure + end] for end in _ENDS)
            ratings[event["games"]] = Rating(value, low, high, int(values["yardstick_games"]))
    return ratings


def rating_summary(
    ratings: dict[int, Rating], scale: Scale, games: int, folder: Path
) -> dict[str, Any]:
    """For summary.json, when so many games have been played."""
    reached = {at: ratings[at] for at in ratings if at <= games}
    if not reached:
        return dict.fromkeys(scale.measure + end for end in _ENDS)
    latest = reached[max(reached)]
    summary: dict[str, Any] = {
        **scale.figures(latest),
        "rating_games": latest.games,
        "rated_after_games": max(reached),
        "scale_version": scale.version,
    }
    best = max(reached, key=lambda at: reached[at].low)
    # Among ten noisy checks one is always lucky, so the intervals must not even touch.
    if reached[best].low > latest.high:
        summary["better_snapshot"] = str(
            numbered_file(folder / SNAPSHOTS, best).relative_to(folder)
        )
        summary[f"better_snapshot_{scale.measure}"] = str(reached[best])
    return summary
