"""Settings as they may leave this machine, in a model or in MLflow: with no paths or arguments."""

import hashlib
import re
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

from tdleaf.config.build import settings_of
from tdleaf.config.code import CODE_KEYS
from tdleaf.config.schema import Config
from tdleaf.config.sources import Settings
from tdleaf.models.uris import is_mlflow_uri

_PROGRAM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|(\S*))(.*)""", re.DOTALL)


def public_settings(settings: Settings) -> Settings:
    return {key: public_value(key, value) for key, value in settings.items()}


def public_value(key: str, value: Any) -> Any:
    """Lists are followed down, since a sweep has one of values for each key."""
    if isinstance(value, list):
        return [public_value(key, part) for part in value]
    if key == "model.init" and isinstance(value, str):
        return value if is_mlflow_uri(value) else PurePath(value).name
    if key in (*CODE_KEYS, "play.book") and isinstance(value, str):
        return PurePath(value).name
    if key == "sparring.opponents" and isinstance(value, str):
        return public_opponent(value)
    return value


def public_opponent(opponent: str) -> str:
    """Its program's name. Four digits tell apart two that have different arguments."""
    parts = _PROGRAM.match(opponent.partition(":")[2])
    assert parts
    *programs, arguments = parts.groups("")
    name = f"uci:{PurePath(''.join(programs)).name}"
    if not arguments.strip():
        return name
    return f"{name}#{hashlib.sha256(opponent.encode()).hexdigest()[:4]}"


def origin_of(
    config: Config, totals: dict[str, Any], started_from: dict[str, Any]
) -> dict[str, Any]:
    """What a model records of its training."""
    origin = totals | {"tdleaf": version("tdleaf"), "settings": settings_of(config)}
    return public_origin(origin | ({"started_from": started_from} if started_from else {}))


def public_origin(origin: dict[str, Any]) -> dict[str, Any]:
    """Of a starting model, which an older release may have written."""
    settings, earlier = origin.get("settings"), origin.get("started_from")
    if isinstance(settings, dict):
        own = {key: value for key, value in settings.items() if not key.startswith("tracking.")}
        origin = origin | {"settings": public_settings(own)}
    if isinstance(earlier, dict):
        origin = origin | {"started_from": public_origin(earlier)}
    return origin
