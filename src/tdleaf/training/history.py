"""A run's ratings, by the games that it had played. They are kept in its events."""

from pathlib import Path
from typing import Any

from tdleaf.games.interface import load_game
from tdleaf.rating.scale import Rating
from tdleaf.tracking.events import EventLog
from tdleaf.training.folder import SNAPSHOTS, numbered_file


def read_ratings(folder: Path) -> dict[int, Rating]:
    events = EventLog(folder)
    return {
        event["games"]: Rating(
            values["elo"], values["elo_low"], values["elo_high"], int(values["yardstick_games"])
        )
        for event, _ in (events.read() if events.path.exists() else ())
        if "elo" in (values := event.get("values", {}))
    }


def rating_summary(ratings: dict[int, Rating], games: int, folder: Path) -> dict[str, Any]:
    """For summary.json, when so many games have been played."""
    scale, reached = load_game().scale(), {at: ratings[at] for at in ratings if at <= games}
    if not reached:
        return dict.fromkeys(("elo", "elo_low", "elo_high"))
    latest = reached[max(reached)]
    summary: dict[str, Any] = {
        **latest.figures(scale),
        "rating_games": latest.games,
        "rated_after_games": max(reached),
        "scale_version": scale.version,
    }
    best = max(reached, key=lambda at: reached[at].elo_low)
    # Among ten noisy checks one is always lucky, so the intervals must not even touch.
    if reached[best].elo_low > latest.elo_high:
        snapshot = numbered_file(folder / SNAPSHOTS, best).relative_to(folder)
        summary |= {"better_snapshot": str(snapshot), "better_snapshot_elo": str(reached[best])}
    return summary
