"""A linear model as JSON: each piece's value and squares, in the middlegame and the endgame.

Figures are centipawns for White, with rank 8 first and file a first.
"""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from tdleaf.errors import InputError
from tdleaf.games.chess.rules.pieces import KIND_NAMES, KING, PAWN
from tdleaf.models.interface import Model
from tdleaf.models.tables.architecture import Tables, by_piece, spline_model
from tdleaf.storage.files import read_text, write_text
from tdleaf.validation import explained

_LIMIT = Tables(kind="linear", width=2).tensors["inputs"].limit
_PHASES = ("endgame", "middlegame")  # in the order of the knots
_Centipawns = Annotated[int, Field(ge=-2 * _LIMIT, le=2 * _LIMIT)]
_Rank = Annotated[list[_Centipawns], Field(min_length=8, max_length=8)]


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _ignore_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key.lower(): value for key, value in data.items()}


class _Piece(_Object):
    value: int = Field(ge=-(10**6), le=10**6)
    squares: list[_Rank] = Field(min_length=8, max_length=8)


_PIECES: dict[str, Any] = dict.fromkeys(KIND_NAMES, _Piece)
_Phase: Any = create_model("_Phase", __base__=_Object, **_PIECES)


class _Tables(_Object):
    version: Literal[1] = 1
    middlegame: _Phase
    endgame: _Phase
    tempo: int = Field(0, ge=-_LIMIT, le=_LIMIT)


def read_tables(path: Path) -> Model:
    with explained(path):
        parsed = _Tables.model_validate_json(read_text(path, limit_mb=1))
    tables = np.zeros((6, 64, 2), np.int64)
    for knot, phase in enumerate(_PHASES):
        for kind, name in enumerate(KIND_NAMES):
            piece = getattr(getattr(parsed, phase), name)
            value = 0 if kind == KING else piece.value  # the kings' values always cancel
            tables[kind, :, knot] = value + np.flipud(piece.squares).ravel()
            if np.abs(tables[kind, :, knot]).max() > _LIMIT:
                raise InputError(f"{path}: {phase}.{name}: value plus square is beyond ±{_LIMIT}")
    return spline_model(tables, parsed.tempo)


def write_tables(model: Model, path: Path) -> None:
    write_text(path, tables_as_json(model))


def tables_as_json(model: Model) -> str:
    tables = by_piece(model.tensors["inputs"])[:, 0].astype(int)
    document: dict[str, Any] = {"version": 1, "tempo": int(model.tensors["offsets"][0])}
    for knot, phase in reversed(list(enumerate(_PHASES))):
        document[phase] = {
            name: _value_and_squares(kind, tables[kind, :, knot])
            for kind, name in enumerate(KIND_NAMES)
        }
    text = json.dumps(document, indent=2)
    one_rank_a_line = re.sub(r"\[[-\d,\s]+\]", lambda rank: json.dumps(json.loads(rank[0])), text)
    return one_rank_a_line + "\n"


def _value_and_squares(kind: int, table: np.ndarray) -> dict[str, Any]:
    usable = slice(8, 56) if kind == PAWN else slice(0, 64)
    value = 0 if kind == KING else round(table[usable].mean())
    squares = np.zeros(64, int)
    squares[usable] = table[usable] - value
    return {"value": value, "squares": np.flipud(squares.reshape(8, 8)).tolist()}
