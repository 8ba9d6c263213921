"""Games as PGN, with each mover's evaluation. Each game writes its own moves."""

import datetime

import numpy as np

from tdleaf.arena.game_loop import GameRecord
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import FLAG_DRAW, Outcome
from tdleaf.arena.transcripts import transcript_of
from tdleaf.games.engine import Board, Engine
from tdleaf.games.hooks import push
from tdleaf.games.interface import load_game
from tdleaf.games.trajectory import Trajectories

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}


def game_to_pgn(
    opening: Board,
    record: GameRecord,
    outcome: Outcome,
    white: PlayerSpec,
    black: PlayerSpec,
    round_name: str,
) -> str:
    tags = roster("tdleaf match", white.name, black.name) | {"Round": round_name}
    tags["Result"] = RESULTS[outcome.result] if outcome.ending else "*"
    if white.limit == black.limit and white.limit.clock:
        tags["TimeControl"] = f"{white.limit.clock:g}+{white.limit.increment:g}"
    tags["Termination"] = _termination(outcome)
    tags["Ending"] = _tag_text(outcome.ending or "cut off")
    return board_to_pgn(load_game(white.game).engine, tags, opening, record)


def board_to_pgn(engine: Engine, tags: dict[str, str], board: Board, record: GameRecord) -> str:
    """The board's moves, and then the record's."""
    root, moves = board.root(), []
    start, game = engine.state_of(root).position, engine.state_of(root)
    for move in board.move_stack:
        moves.append(engine.code_of(game, move))
        engine.bound(push)(game, moves[-1])
    plies, headers = transcript_of(engine, record, start, moves)
    headers["first_move"] = root.fullmove_number
    return _pgn(engine, tags, headers[0], plies)


def transcripts_to_pgn(engine: Engine, transcripts: Trajectories, name: str) -> str:
    """Each game's Round is its number. A side that no search of ours played for has no name."""
    tags, texts, end = roster("tdleaf training", name, name), [], 0
    for header in transcripts.episodes:
        plies = transcripts.steps[end : (end := end + int(header["length"]))]
        tags["Round"] = str(header["number"])
        tags["Result"] = RESULTS[header["result"]] if header["terminated"] else "*"
        sides = plies["step"]["player"][plies["depth"] > 0]
        colours = {"White": 0 in sides, "Black": 1 in sides}
        unnamed = {colour: "?" for colour, is_ours in colours.items() if not is_ours}
        texts.append(_pgn(engine, tags | unnamed, header, plies))
    return "".join(texts)


def roster(event: str, white: str, black: str) -> dict[str, str]:
    """The seven tags that every game has, in their order."""
    date = f"{datetime.date.today():%Y.%m.%d}"
    names = {"White": _tag_text(white), "Black": _tag_text(black)}
    return {"Event": event, "Site": "?", "Date": date, "Round": "?", **names, "Result": "*"}


def _pgn(engine: Engine, tags: dict[str, str], header: np.void, plies: np.ndarray) -> str:
    own_tags, moves = engine.move_text(header, plies)
    tags = tags | {name: _tag_text(value) for name, value in own_tags.items()}
    head = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    return f"{head}\n{moves}{tags['Result']}\n\n"


def _termination(outcome: Outcome) -> str:
    if outcome.ending == FLAG_DRAW:
        return "time forfeit"
    if outcome.forfeiter is None:
        return "normal" if outcome.ending else "unterminated"
    return "time forfeit" if outcome.ending.startswith("lost on time") else "rules infraction"


def _tag_text(text: str) -> str:
    """A quote or a line break would end the tag early."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text[:200])
    return printable.replace("\\", "\\\\").replace('"', '\\"')
