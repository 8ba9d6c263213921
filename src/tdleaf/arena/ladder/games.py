"""Rating games: pairs from the ladder's own openings, or the games of a lone player."""

import hashlib
import itertools
import time

from tdleaf.arena.game_loop import new_record, play_at_random
from tdleaf.arena.matches.pairs import Pairing, reused
from tdleaf.arena.players.spec import PlayerSpec
from tdleaf.arena.referee import Referee, player_for
from tdleaf.errors import TdleafError
from tdleaf.games.engine import Board
from tdleaf.games.interface import Game
from tdleaf.rating.adaptive import EvalResult, Meeting
from tdleaf.search.limits import Limit

_SEED = 2**62  # far from those that users give their runs


class LadderGames:
    """For one thread. Its players' memory serves one meeting after another."""

    def __init__(self, game: Game) -> None:
        nobody = PlayerSpec("random", Limit(), told_game=game.name)
        self._game, self._ladder, self._pairing = game, game.ladder(), Pairing(nobody, nobody)
        self._record = new_record(game.engine)

    def meet(self, player: PlayerSpec, meeting: Meeting) -> EvalResult:
        """The baseline plays at the player's own limit."""
        name, first, pairs = meeting
        if name == self._game.baseline_name:
            return self.play(
                player, PlayerSpec(name, player.limit, self._game.baseline()), first, pairs
            )
        return self.play(player, self._ladder.player(name), first, pairs)

    def play(self, player: PlayerSpec, opponent: PlayerSpec, first: int, pairs: int) -> EvalResult:
        started, counts = time.thread_time(), [0] * 5
        self._pairing.change_players(player, opponent)
        for number in range(first, first + pairs):
            pair = self._pairing.play(number, self.opening(number))
            for _, report in pair.forfeits:
                raise TdleafError(f"it cannot be rated, since it forfeited {report}")
            counts[sum(pair.results) + 2] += 1
        return EvalResult(counts, time.thread_time() - started)

    def opening(self, number: int) -> Board:
        engine, stored, record = self._game.engine, self._ladder.openings, self._record
        board = engine.board(seed=_SEED + number)
        if stored is None:
            start, plies = engine.state_of(board), self._game.opening_plies
            while not engine.bound(play_at_random)(record, start, _SEED, number, plies) and plies:
                plies -= 1
        moves = record.moves[: record.plies] if stored is None else stored[number % len(stored)]
        for move in engine.line_of(moves.tolist()):
            board.push(move)
        return board.copy(stack=False)

    def close(self) -> None:
        self._pairing.close()


class LoneGames:
    def __init__(self, game: Game) -> None:
        self._referee = Referee(game.engine)
        self._player = player_for(PlayerSpec("random", Limit(), told_game=game.name))

    def meet(self, player: PlayerSpec, meeting: Meeting) -> EvalResult:
        started, engine, scores, milestones = time.thread_time(), self._referee.engine, [], []
        self._player = reused(self._player, player)
        first = 2 * meeting.first_opening
        for number in range(first, first + 2 * meeting.pairs):
            start = engine.board(seed=_SEED + number)
            scores.append(self._referee.play(self._player, self._player, start).points)
            milestones += engine.milestones(self._referee.record.game)
        return EvalResult([], time.thread_time() - started, scores, milestones)

    def close(self) -> None:
        self._referee.is_stopped = True
        self._player.close()


def rating_games(game: Game) -> LadderGames | LoneGames:
    return LadderGames(game) if game.players == 2 else LoneGames(game)


def fingerprint(game: Game) -> str:
    """Of each rung's moves against the next. If it changes, the stored ratings no longer hold."""
    ladder, games, referee = game.ladder(), LadderGames(game), Referee(game.engine)
    players, digest = map(player_for, map(ladder.player, ladder.players)), hashlib.sha256()
    for number, pair in enumerate(itertools.pairwise(players)):
        referee.play(*pair, games.opening(number))
        digest.update(referee.record.moves[: referee.record.plies].tobytes())
    return digest.hexdigest()[:16]
