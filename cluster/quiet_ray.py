"""Ray, with its usage reports and its surprises turned off."""

import os
from typing import Any
from unittest.mock import patch

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",  # or the head posts one report anyway
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` uploads the working folder
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a thread's call after the shutdown starts a Ray of its own
}


def import_ray() -> Any:
    """Late, because Ray reads some settings as it is imported."""
    with patch.dict(os.environ, QUIET):
        import ray
    return ray
