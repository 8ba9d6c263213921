"""A model's integers, for other programs. docs/formats.md has their arithmetic."""

import json
import struct

from tdleaf.errors import InputError
from tdleaf.models.interface import Model
from tdleaf.models.tables.json_file import tables_as_json

_MAGIC, _HEADER_BYTES = b"TDLF", 64


def exported(model: Model, suffix: str) -> bytes:
    """`suffix` is .json or .bin."""
    shape, specs = model.architecture.model_dump(), model.architecture.tensors
    if model.game != "chess":
        raise InputError(f"only chess models are exported, and this plays {model.game}")
    if "evaluator" in specs:
        raise InputError("it has an evaluator in Python, so its weights alone would not play")
    attack_width = shape.get("attack_width", 0)
    version = 2 if attack_width else 1  # a reader that knows no attack inputs must not skip them
    if suffix == ".bin":
        if shape["kind"] != "net":
            raise InputError(f"only a net is written as .bin, and this is {shape['kind']}")
        sizes = shape["width"], shape["king_buckets"], shape["output_buckets"], attack_width
        header = struct.pack("<4s5I", _MAGIC, version, *sizes).ljust(_HEADER_BYTES, b"\0")
        return header + b"".join(model.tensors[name].astype("<i2").tobytes() for name in specs)
    if shape["kind"] == "linear":
        return tables_as_json(model).encode()
    tensors = {name: model.tensors[name].tolist() for name in specs}
    document = {"version": version, **shape, **tensors}
    return f"{json.dumps(document, separators=(',', ':'))}\n".encode()
