"""The defaults that follow the budget and the kind of run. A setting that the user gives wins."""

from typing import Any

DEFAULT_MINUTES = 2


def planned_defaults(given: dict[str, Any]) -> dict[str, Any]:
    """`given` is not checked yet, so it may hold anything."""
    plan: dict[str, Any] = {}
    if "games" not in given:
        plan["minutes"] = DEFAULT_MINUTES
    return plan
