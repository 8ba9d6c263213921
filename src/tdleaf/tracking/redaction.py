"""Keeping passwords and tokens out of whatever is stored or shown."""

import os
import re
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

# A secret can go by any name, so only the options that are known to hold none are kept.
_HARMLESS_OPTION = re.compile(
    r"(\w*timeout|cache|charset|check_same_thread|driver|host|mode|port|sslmode|uri)=[^;@]*", re.I
)
_SCHEME = r"[A-Za-z][\w+.-]*://"
_WITHOUT_LOGIN = re.compile(r"/|(\[[^\]]*\]|[^/?#@:]*)(:\d+)?(/[^?@]*)?(\?\w+=|$)")
_SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")


def without_secrets(uri: str) -> str:
    """The same address, with no login and no option that could hold a secret."""
    scheme, _, place, options = _split(uri)
    kept = "&".join(option for option in options if _HARMLESS_OPTION.fullmatch(option))
    return scheme + place + (kept and f"?{kept}")


def without_secrets_within(value: Any) -> Any:
    """Text, or a list of texts, with each URI in it cleaned. Any other value stays as it is."""
    if isinstance(value, list | tuple):
        return [without_secrets_within(item) for item in value]
    if isinstance(value, str):
        return re.sub(rf"{_SCHEME}\S*[^\s'\"]", lambda found: without_secrets(found[0]), value)
    return value


def redact(message: str) -> str:
    """A message without the secrets of any URI in it, or any piece of the store's own.

    A parser that chokes on a password quotes it in pieces, as a host or a port.
    """
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    _, login, _, options = _split(uri)
    hidden = [login, *(os.environ.get(name, "") for name in _SECRET_VARIABLES)]
    hidden += [item.split("=", 1)[-1] for item in options if not _HARMLESS_OPTION.fullmatch(item)]
    pieces = {
        piece
        for secret in hidden
        for form in (secret, unquote(secret), unquote_plus(secret), quote(secret, safe=":%"))
        for piece in re.findall(r"[^\s/\\?#@:;&=\[\]{}'\"]+", form)
    }
    message = without_secrets_within(message.replace(uri, without_secrets(uri)))
    for piece in sorted(pieces, key=len, reverse=True):
        # A short piece may be a part of an ordinary word by chance.
        pattern = re.escape(piece) if len(piece) > 7 else rf"(?<!\w){re.escape(piece)}(?!\w)"
        message = re.sub(pattern, "***", message, flags=re.I)
    return message


def describe(error: BaseException) -> str:
    """One line that is safe to store and to show."""
    return " ".join(redact(f"{type(error).__name__}: {error}").split())[:300]


def with_login_escaped(uri: str) -> str:
    """A password with a bare / or ? in it would be read as a port."""
    try:
        urlsplit(uri).port  # noqa: B018
    except ValueError:
        login = _split(uri)[1]
        return uri.replace(login, quote(login, safe=":%"), 1)
    return uri


def _split(uri: str) -> tuple[str, str, str, list[str]]:
    """The scheme, the login, the host and path, and the options. A login may hold anything."""
    found = re.match(_SCHEME, uri)
    scheme = found[0] if found else ""
    login, rest = "", uri.removeprefix(scheme)
    if "@" in rest and not _WITHOUT_LOGIN.match(rest):
        query = re.compile(r"[?;]\w+=").search(rest, rest.index("@"))
        end = rest.rindex("@", 0, query.start() if query else None)
        login, rest = rest[:end], rest[end + 1 :]
    is_path = rest.startswith("/")
    place, *query_text = re.split(r"\?" if is_path else r"[?;#]", rest, maxsplit=1)
    return scheme, login, place, "".join(query_text).split("&")
