"""The container of models and checkpoints: safetensors with a versioned header and a checksum."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from tdleaf.errors import InputError
from tdleaf.storage.files import MEGABYTE, replacing

Contents: TypeAlias = tuple[dict[str, Any], dict[str, np.ndarray]]  # the header and the tensors

_HEADER = TypeAdapter(dict[str, Any])


class NewerFormatError(InputError):
    pass


@dataclass(frozen=True)
class Format:
    """To change a format, add a migration: that is what raises its version."""

    name: str
    limit_mb: int
    migrations: Sequence[Callable[[Contents], Contents]] = ()  # from version 1 to 2, 2 to 3, …

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def save(self, path: Path, header: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
        text = json.dumps(header)
        metadata = {"format": self.name, "version": str(self.version), "header": text}
        with replacing(path) as partial:
            partial.touch()
            mode = partial.stat().st_mode  # safetensors makes its files private, whatever the umask
            try:
                save_file(tensors, partial, metadata | {"crc32": _checksum(text, tensors)})
            except SafetensorError as error:
                raise OSError(f"{path}: {error}") from None
            partial.chmod(mode)

    def load(self, path: Path) -> Contents:
        """In the current version, whichever it was written in. The file is not changed."""
        version, contents = self._read(path)
        try:
            for migrate in self.migrations[version - 1 :]:
                contents = migrate(contents)
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: it is damaged: {error!r:.200}") from None
        return contents

    def _read(self, path: Path) -> tuple[int, Contents]:
        try:
            if path.stat().st_size > self.limit_mb * MEGABYTE:
                raise InputError(f"{path}: it is larger than any {self.name} ({self.limit_mb} MB)")
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                version, tensors = self._version_in(path, metadata), file.get_tensors()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from None
        except (SafetensorError, TypeError) as error:
            raise InputError(f"{path}: it is cut off, or not a {self.name} ({error})") from None
        if metadata.get("crc32") != _checksum(metadata.get("header", ""), tensors):
            raise InputError(f"{path}: it is damaged: its contents do not match its checksum")
        try:
            return version, (_HEADER.validate_json(metadata.get("header", "")), tensors)
        except ValidationError:
            raise InputError(f"{path}: it is damaged: its header is no JSON object") from None

    def _version_in(self, path: Path, metadata: dict[str, str]) -> int:
        name, version = metadata.get("format"), metadata.get("version", "")[:9]
        if name != self.name:
            raise InputError(f"{path}: it is not a {self.name}: its format is {name!r}")
        if not version.isdecimal() or int(version) < 1:
            raise InputError(f"{path}: it is damaged: its version is {version!r}")
        if int(version) > self.version:
            raise NewerFormatError(
                f"{path}: it is a {name} of version {version}, and this release reads up to "
                f"version {self.version}. Upgrade tdleaf."
            )
        return int(version)


def _checksum(header: str, tensors: dict[str, np.ndarray]) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(np.ascontiguousarray(tensors[name]).data, checksum)
    return f"{checksum:08x}"
