"""`inspect`, `export`, `bench` and `perft`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from tdleaf.cli import terminal
from tdleaf.cli.options import Allow, AsJson, Force, ModelName, OptionalModel, option
from tdleaf.errors import InputError

_MAX_PERFT_DEPTH = 12
_PERFT_GAMES = ("chess", "xiangqi")
_INSPECTED_GAMES = 200


def inspect(
    model: OptionalModel = None,
    png: Annotated[Path, option("Default: piece_squares.png.", metavar="FILE")] = Path(
        "piece_squares.png"
    ),
    force: Force = False,
    allow: Allow = None,
) -> None:
    """Show where a model came from, its piece values, and its piece-square heat maps."""
    from tdleaf.models.lookup import model_path, read_model
    from tdleaf.storage.files import save_output

    weights = read_model(model)
    say = terminal.out.print
    say(f"{weights.architecture}\nWeights sha256: {weights.sha256}")
    _print_origin(weights.origin, "Trained")

    from tdleaf.actors.specs import RolloutSpec
    from tdleaf.games.interface import load_game
    from tdleaf.search.limits import Limit

    game: Any = load_game(weights.game)
    if not hasattr(game, "piece_values"):
        say(f"It plays {weights.game}, which has no piece values to show.")
        return
    batch = RolloutSpec(seed=0, first_game=0, games=_INSPECTED_GAMES, limit=Limit(depth=3))
    steps = game.actor().rollout(batch, weights).games.steps
    values = game.piece_values(weights, steps)
    pawn = values.get("pawn", values.get("soldier", 0))
    rows = [
        [name, f"{value / pawn:.2f}" if pawn >= 1 else "-", f"{value:.0f}"]
        for name, value in values.items()
    ]
    say(
        f"\nWhat losing a piece costs, in close positions from {_INSPECTED_GAMES} of its own games:"
    )
    terminal.print_table(["Piece", "Pawns", "Centipawns"], rows)
    if weights.game == "chess":
        from tdleaf.games.chess.pictures import PIXELS, piece_squares_png
        from tdleaf.models.insight import Insight
        from tdleaf.storage.reports import is_our_picture

        picture = piece_squares_png(Insight(weights, steps).piece_squares())
        save_output(png, picture, model_path(model), force or is_our_picture(png, PIXELS))
        say(f"\nThe heat maps are in {terminal.typed(png)}")


def export(
    model: ModelName,
    file: Annotated[Path, Argument(metavar="FILE.json|FILE.bin", help="Where to write.")],
    force: Force = False,
) -> None:
    """Write a model's integer weights for another program: as JSON, or a net's as raw int16."""
    from tdleaf.models.export import exported
    from tdleaf.models.lookup import model_path, read_model
    from tdleaf.storage.files import save_output

    if file.suffix.lower() not in (".json", ".bin"):
        raise InputError(f"{file}: the name must end in .json or .bin")
    weights = read_model(model, needs_code=False)
    try:
        contents = exported(weights, file.suffix.lower())
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    save_output(file, contents, model_path(model), force)
    terminal.out.print(f"The weights are in {terminal.typed(file)}")


def bench(
    model: OptionalModel = None,
    training: Annotated[
        bool,
        option("Also time training, in one process and through Ray.", "--training/--no-training"),
    ] = True,
    stockfish: Annotated[
        str | None, option("The build to time. Default: `stockfish`.", metavar="PROGRAM")
    ] = None,
    halogen: Annotated[
        str | None, option("Race this build of Halogen's TD-Leaf trainer.", metavar="PROGRAM")
    ] = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Time the search beside Stockfish, and training beside one process and beside Halogen."""
    from tdleaf.models.lookup import read_model

    weights = read_model(model)
    if weights.game != "chess":
        raise InputError(f"{model} plays {weights.game}, and the benchmark is for chess")
    from tdleaf.cli import bench as benchmark

    figures = benchmark.bench(weights, training, stockfish, halogen)
    if as_json:
        terminal.print_json(figures)
    else:
        rows = [[benchmark.LABELS[key], _figure(value)] for key, value in figures.items()]
        terminal.print_table([str(weights.architecture), ""], rows)


def perft(
    depth: Annotated[int, Argument(min=0, max=_MAX_PERFT_DEPTH, help="In plies.")],
    fen: Annotated[
        str | None, option("Default: the start position.", "--fen", metavar="FEN")
    ] = None,
    game: Annotated[
        str,
        option("`chess`, which is the default, `xiangqi` or a MODEL.", "--game", metavar="GAME"),
    ] = "chess",
) -> None:
    """Count the leaves of the move tree, under each move. The last line is the total alone."""
    from tdleaf.games.interface import load_game
    from tdleaf.models.lookup import read_model

    name = game.lower() if game.lower() in _PERFT_GAMES else read_model(game, False).game
    if name not in _PERFT_GAMES:
        raise InputError(f"perft is for chess and xiangqi. {game} plays {name}.")
    if name == "chess" and fen is not None:
        from tdleaf.games.chess.rules.boards import board_from_fen

        board_from_fen(fen)  # a slip is refused before the compiler is imported
    engine = load_game(name).engine
    board = engine.board(fen)
    from tdleaf.games.perft import perft_by_move

    counts = perft_by_move(engine, board, depth) if depth else {}
    for move, count in counts.items():
        print(f"{move}: {count}")
    print(sum(counts.values()) if depth else 1)


def _print_origin(origin: dict[str, Any], verb: str) -> None:
    say = terminal.out.print
    try:
        spent = f"{origin['games']:,} games"
        spent += f" in {origin['seconds'] / 60:.1f} minutes" if "seconds" in origin else ""
        say(f"{verb} by tdleaf {origin['tdleaf']}: {spent}")
        say("  " + ", ".join(f"{key}={value}" for key, value in origin["settings"].items()))
    except (AttributeError, KeyError, TypeError, ValueError):
        say("It has no record of being trained by tdleaf.")
    if isinstance(origin.get("started_from"), dict):
        _print_origin(origin["started_from"], "Its starting model was trained")


def _figure(value: float | None) -> str:
    if value is None:
        return "not installed"
    return f"{value:,.0f}" if value >= 100 or value % 1 == 0 else f"{value:.2f}"
