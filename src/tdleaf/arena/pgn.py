"""Games as PGN, with each mover's evaluation."""

import datetime

import chess
import numpy as np

from tdleaf.arena.game_loop import GameRecord
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import FLAG_DRAW, Outcome
from tdleaf.arena.transcripts import transcript_of
from tdleaf.arena.writing import LONGEST_FEN, LONGEST_PGN_PLY, write_fen, write_moves
from tdleaf.games.chess.rules.notation import from_chess_move, game_from_board
from tdleaf.games.chess.rules.position import Position
from tdleaf.games.chess.rules.state import GAME_STATE, GameState, push
from tdleaf.games.trajectory import Trajectories
from tdleaf.jit.records import new

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}


def game_to_pgn(
    opening: chess.Board,
    record: GameRecord,
    outcome: Outcome,
    white: PlayerSpec,
    black: PlayerSpec,
    round_name: str,
) -> str:
    root, moves = opening.root(), []
    start, game = game_from_board(root).position, game_from_board(root)
    for move in opening.move_stack:
        moves.append(from_chess_move(game, move))
        push(game, moves[-1])
    plies, headers = transcript_of(record, start, moves)
    headers["first_move"] = root.fullmove_number
    tags = roster("tdleaf match", white.name, black.name) | {"Round": round_name}
    tags["Result"] = RESULTS[outcome.result] if outcome.ending else "*"
    if white.limit == black.limit and white.limit.clock:
        tags["TimeControl"] = f"{white.limit.clock:g}+{white.limit.increment:g}"
    tags["Termination"] = _termination(outcome)
    tags["Ending"] = _tag_text(outcome.ending or "cut off")
    return _pgn(tags, headers[0], plies, game)


def transcripts_to_pgn(transcripts: Trajectories, name: str) -> str:
    """Each game's Round is its number. A side that no search of ours played for has no name."""
    tags, game, texts, end = roster("tdleaf training", name, name), new(GAME_STATE), [], 0
    for header in transcripts.episodes:
        plies = transcripts.steps[end : (end := end + int(header["length"]))]
        tags["Round"] = str(header["number"])
        tags["Result"] = RESULTS[header["result"]] if header["terminated"] else "*"
        sides = plies["step"]["player"][plies["depth"] > 0]
        colours = {"White": 0 in sides, "Black": 1 in sides}
        unnamed = {colour: "?" for colour, is_ours in colours.items() if not is_ours}
        texts.append(_pgn(tags | unnamed, header, plies, game))
    return "".join(texts)


def roster(event: str, white: str, black: str) -> dict[str, str]:
    """The seven tags that every game has, in their order."""
    date = f"{datetime.date.today():%Y.%m.%d}"
    names = {"White": _tag_text(white), "Black": _tag_text(black)}
    return {"Event": event, "Site": "?", "Date": date, "Round": "?", **names, "Result": "*"}


def fen_of(position: Position, move_number: int = 1) -> str:
    text = np.empty(LONGEST_FEN, np.uint8)
    return text[: write_fen(position, move_number, text, 0)].tobytes().decode()


def _pgn(tags: dict[str, str], header: np.void, plies: np.ndarray, game: GameState) -> str:
    if (fen := fen_of(header["start"], int(header["first_move"]))) != chess.STARTING_FEN:
        tags = tags | {"SetUp": "1", "FEN": fen}
    text = np.empty(LONGEST_PGN_PLY * len(plies), np.uint8)
    moves = text[: write_moves(header, plies, game, text, 0)].tobytes().decode()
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
