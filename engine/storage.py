"""The container of models and checkpoints: safetensors with a versioned header and a checksum."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from engine.errors import InputError
from engine.files import MEGABYTE, replacing
from engine.model import Tensors

_HEADER = TypeAdapter(dict[str, Any])


def save(path: Path, kind: str, version: int, header: dict[str, Any], tensors: Tensors) -> None:
    text = json.dumps(header)
    metadata = {"format": kind, "version": str(version), "header": text}
    with replacing(path) as partial:
        partial.touch()
        mode = partial.stat().st_mode  # safetensors makes its files private, whatever the umask
        try:
            save_file(tensors, partial, metadata | {"crc32": _checksum(text, tensors)})
        except SafetensorError as error:
            raise OSError(f"{path}: {error}") from None
        partial.chmod(mode)


def load(path: Path, kind: str, version: int, limit_mb: int) -> tuple[dict[str, Any], Tensors]:
    try:
        if path.stat().st_size > limit_mb * MEGABYTE:
            raise InputError(f"{path}: it is larger than any {kind} ({limit_mb} MB)")
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata, kind, version)
            tensors = file.get_tensors()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path}: it is cut off, or not a {kind} ({error})") from None
    if metadata.get("crc32") != _checksum(metadata.get("header", ""), tensors):
        raise InputError(f"{path}: it is damaged: its contents do not match its checksum")
    try:
        return _HEADER.validate_json(metadata.get("header", "")), tensors
    except ValidationError:
        raise InputError(f"{path}: it is damaged: its header is no JSON object") from None


class NewerFormatError(InputError):
    pass


def _check_format(path: Path, metadata: dict[str, str], kind: str, version: int) -> None:
    if metadata.get("format") != kind:
        raise InputError(f"{path}: it is not a {kind}: its format is {metadata.get('format')!r}")
    if metadata.get("version") != str(version):
        raise NewerFormatError(
            f"{path}: it is a {kind} of version {metadata.get('version')}, and this release reads "
            f"version {version}. Upgrade tdleaf."
        )


def _checksum(header: str, tensors: Tensors) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(np.ascontiguousarray(tensors[name]).data, checksum)
    return f"{checksum:08x}"
