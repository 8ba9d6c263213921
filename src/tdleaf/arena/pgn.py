"""Games as PGN, with each mover's evaluation."""

import datetime

import chess
import chess.pgn

from tdleaf.arena.game_loop import GameRecord
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import FLAG_DRAW, Outcome
from tdleaf.games.chess.rules.notation import to_chess_move
from tdleaf.search.scores import moves_to_mate

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}


def game_to_pgn(
    opening: chess.Board,
    record: GameRecord,
    outcome: Outcome,
    white: PlayerSpec,
    black: PlayerSpec,
    round_name: str,
) -> str:
    game = headed_game(opening, "tdleaf match", white.name, black.name)
    node = game.end()
    plies = slice(record.plies)
    scores, depths = record.steps["score"][plies].tolist(), record.depths[plies].tolist()
    for move, score, depth in zip(record.moves[plies].tolist(), scores, depths, strict=True):
        node = node.add_variation(
            to_chess_move(move), comment=_evaluation(score, depth) if depth else ""
        )
    game.headers["Round"] = round_name
    game.headers["Result"] = RESULTS[outcome.result] if outcome.ending else "*"
    if white.limit == black.limit and white.limit.clock:
        game.headers["TimeControl"] = f"{white.limit.clock:g}+{white.limit.increment:g}"
    game.headers["Termination"] = _termination(outcome)
    game.headers["Ending"] = _tag_text(outcome.ending or "cut off")
    return f"{game.accept(chess.pgn.StringExporter())}\n\n"


def headed_game(board: chess.Board, event: str, white: str, black: str) -> chess.pgn.Game:
    game = chess.pgn.Game.from_board(board)
    date = f"{datetime.date.today():%Y.%m.%d}"
    game.headers.update(Event=event, Date=date, White=_tag_text(white), Black=_tag_text(black))
    return game


def _evaluation(score: int, depth: int) -> str:
    """For White, in the form that Lichess and python-chess read."""
    mate = moves_to_mate(abs(score))
    amount = f"{score / 100:.2f}" if mate is None else f"#{mate if score > 0 else -mate}"
    return f"[%eval {amount},{depth}]"


def _termination(outcome: Outcome) -> str:
    if outcome.ending == FLAG_DRAW:
        return "time forfeit"
    if outcome.forfeiter is None:
        return "normal" if outcome.ending else "unterminated"
    return "time forfeit" if outcome.ending.startswith("lost on time") else "rules infraction"


def _tag_text(text: str) -> str:
    """python-chess writes tags as they are, so a quote or a line break would end one early."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text[:200])
    return printable.replace("\\", "\\\\").replace('"', '\\"')
