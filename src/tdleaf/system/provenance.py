"""What made a run: our code, and the Python and libraries that it ran on."""

import functools
import json
import os
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import distribution, version
from pathlib import Path

from tdleaf.system.version import code_digest

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("chess", "llvmlite", "mlflow", "numba", "numpy", "ray", "scipy")


@functools.cache
def provenance() -> dict[str, str]:
    """`commit` is left out if it is not known, and ends in `-dirty` if the code was edited."""
    commit = checkout_commit(_PACKAGE) or installed_commit(
        distribution("tdleaf").read_text("direct_url.json")
    )
    return {
        "tdleaf": version("tdleaf"),
        **({"commit": commit} if commit else {}),
        "code_digest": code_digest(),
        "python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
    }


def checkout_commit(package: Path) -> str | None:
    """Only of a repository whose own src/tdleaf this is: a venv may lie within any other."""
    root = package.parent.parent
    if package.parent.name != "src" or not (root / ".git").exists():
        return None
    with suppress(OSError, subprocess.SubprocessError):
        _git(root, "ls-files", "--error-unmatch", str(package / "__init__.py"))
        is_dirty = _git(root, "status", "--porcelain", "--untracked-files=no")
        return _git(root, "rev-parse", "HEAD") + ("-dirty" if is_dirty else "")
    return None


def installed_commit(direct_url: str | None) -> str | None:
    """`direct_url` is what pip records of an install from a repository's address (PEP 610)."""
    with suppress(KeyError, TypeError, ValueError):
        return str(json.loads(direct_url or "")["vcs_info"]["commit_id"])
    return None


def _git(root: Path, *arguments: str) -> str:
    # Within a git hook, GIT_DIR names the hook's repository.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True, timeout=10
    ).stdout.strip()
