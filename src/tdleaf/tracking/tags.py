"""The tags and the description that a run's events call for. An empty tag is one to delete."""

from typing import Any

from tdleaf.rating.scale import in_words
from tdleaf.search.scores import MAX_DEPTH
from tdleaf.tracking.events import Event, milliseconds
from tdleaf.tracking.markdown import code
from tdleaf.tracking.setting_texts import readable, text_of

ORDER = "tdleaf.order"
# Short, since they head the table's columns.
SWEEP, CELL_ELO, LAMBDA, DEPTH = "sweep", "cell_elo", "lambda", "depth"
_MOST_REASON_LENGTH = 1000
_LAST_PLACE = 9999
_RATED = {"win_rate_high", "score_high"}


def tags_of(events: list[Event], is_live: bool) -> dict[str, str]:
    start, ending, standing = _latest(events)
    made_by = start.get("provenance", {})
    earlier = {name for event in events for name in event.get("provenance", ())}
    is_sweep = any(key.startswith("sweep.") for key in start["settings"])
    return {
        **{f"version.{name}": made_by.get(name, "") for name in earlier},
        "mlflow.source.git.commit": made_by.get("commit", "").removesuffix("-dirty"),
        "tdleaf.folder": start.get("stamp") or "",
        "tdleaf.reason": ending.get("reason", "")[:_MOST_REASON_LENGTH],
        "tdleaf.better_snapshot": ending.get("better_snapshot") or "",
        CELL_ELO: standing.get("cell_elo", ""),
        ORDER: _order(standing or ending or start, is_live),
        **_columns(start["settings"]),
        **({SWEEP: start["name"]} if is_sweep else {}),
    }


def description_of(events: list[Event], changes: dict[str, tuple[Any, Any]]) -> str:
    """What most needs saying comes first, since the table shows only the first words."""
    _, ending, standing = _latest(events)
    paragraphs = []
    if reason := ending.get("reason"):
        paragraphs.append(f"{ending['status'].title()}: {code(reason[:_MOST_REASON_LENGTH])}")
    if snapshot := ending.get("better_snapshot"):
        paragraphs.append(f"Ended weaker than its snapshot {code(snapshot)}.")
    checks = [event for event in events if _RATED & {*event.get("values", ())}]
    if checks:
        paragraphs.append(_strength(max(checks, key=lambda check: check["games"])))
    paragraphs += [
        f"A resume changed {code(key)} from {code(readable(first))} to {code(readable(now))}."
        for key, (first, now) in changes.items()
    ]
    return "\n\n".join(filter(None, [*paragraphs, standing.get("description")]))


def _latest(events: list[Event]) -> tuple[Event, Event, Event]:
    """The last start, and the end and the standing in a sweep that followed it, or else {}."""
    latest: dict[str, Event] = {}
    for event in events:
        latest = (latest if event["event"] != "start" else {}) | {event["event"]: event}
    return latest["start"], latest.get("end", {}), latest.get("standing", {})


def _order(event: Event, is_live: bool) -> str:
    """The table sorts by one key, downwards: live runs, then the newest, and a sweep's by place."""
    time = event.get("rated_at") or milliseconds(event)
    return f"{is_live:d}-{time:013}-{_LAST_PLACE - event.get('place', 0):04}"


def _columns(settings: dict[str, Any]) -> dict[str, str]:
    """As they are now, which a parameter cannot say after a resume."""
    lam, depth, nodes = (
        readable(settings.get(key, ""), with_times=False)
        for key in ("td.lambda", "search.depth", "search.nodes")
    )
    if settings.get("td.target") == "n-step":
        lam = f"n={text_of(settings['td.n'])}"
    if nodes not in ("", "0"):
        depth = f"{nodes} nodes" if depth == str(MAX_DEPTH) else f"{depth}, {nodes} nodes"
    return {LAMBDA: lam, DEPTH: depth}


def _strength(check: Event) -> str:
    return f"{in_words(check['values'])} after {check['games']:,} games, with 95% intervals."
