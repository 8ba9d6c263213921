"""A callback: watch what the model thinks of a lost queen, and stop once it has learned that.

    python examples/callback.py

`tdleaf ui` then shows `my/queen_odds` and `my/decisive` beside the run's own metrics.
"""

import chess

import tdleaf

NO_WHITE_QUEEN = chess.Board("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNB1KBNR w KQkq - 0 1")
ENOUGH = -300  # centipawns


def watch(played: tdleaf.Round) -> None:
    queen_odds = played.model.evaluate(NO_WHITE_QUEEN)
    decisive = (played.games.results != 0).mean()
    played.log({"my/queen_odds": queen_odds, "my/decisive": decisive})
    games, error = played.metrics["games"], played.metrics["td_error"]
    print(f"{games:6,.0f} games: queen odds {queen_odds:+5}, TD error {error:.3f}")
    if queen_odds < ENOUGH:
        played.stop()


if __name__ == "__main__":
    run = tdleaf.train(games=20_000, seed=1, callback=watch)
    print(f"The run has {run.summary['status']} after {run.summary['games']:,} games.")
