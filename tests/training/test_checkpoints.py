import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tdleaf.errors import InputError
from tdleaf.games.chess.steps import STEP, are_sound
from tdleaf.games.trajectory import Trajectories
from tdleaf.learner.replay import Replay
from tdleaf.training.checkpoints import (
    CHECKPOINT_FORMAT,
    Checkpoint,
    latest_checkpoint,
    save_checkpoint,
)
from tdleaf.training.metrics import Adviser
from tdleaf.training.state import RunState
from tests.helpers import NET
from tests.learner.test_learner import drawn_from, games_of

FOLDER = Path("checkpoints")


def save(games):
    save_checkpoint(FOLDER, Checkpoint({}, [], RunState(games=games), {"weights": np.ones(99)}, []))


def test_a_full_disk_leaves_the_last_checkpoint_whole(monkeypatch):
    def refuse(descriptor):
        raise OSError(28, "No space left on device")

    save(1)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(OSError, match="No space"):
        save(2)
    assert latest_checkpoint(FOLDER).state.games == 1
    assert len(list(FOLDER.iterdir())) == 1


def test_with_no_whole_checkpoint_a_run_does_not_silently_start_over():
    save(1)
    next(FOLDER.iterdir()).write_text("oops")
    with pytest.raises(InputError, match=r"000000000001\.safetensors: it is cut off"):
        latest_checkpoint(FOLDER)


def test_a_newer_format_is_refused_and_not_passed_over():
    save(1)
    newer = replace(CHECKPOINT_FORMAT, migrations=[None] * 8)
    newer.save(FOLDER / "000000000002.safetensors", {}, {})
    with pytest.raises(InputError, match="version 9"):
        latest_checkpoint(FOLDER)


def test_stored_positions_are_checked_before_compiled_code_sees_them():
    replay = Replay(STEP, 10_000)
    replay.add(games_of(NET))
    state = {name: array.copy() for name, array in replay.state().items()}
    Replay(STEP, 10_000).restore(state, are_sound)
    state["replay.steps"].view(STEP)["planes"][7] = 0
    with pytest.raises(ValueError, match="do not add up"):
        Replay(STEP, 10_000).restore(state, are_sound)


def test_version_1s_stored_games_get_their_rewards():
    replay = Replay(STEP, 400)  # small enough to wrap around
    for _ in range(3):
        for game in games_of(NET).split(1):
            steps, episodes = game.steps.copy(), game.episodes.copy()
            steps["reward"][-1] = episodes["result"] = len(steps) % 2 * 2 - 1
            replay.add(Trajectories(steps, episodes))
    state = {name: array.copy() for name, array in replay.state().items()}
    state["replay.steps"].view(STEP)["reward"] = 0
    old = replace(CHECKPOINT_FORMAT, migrations=())
    old.save(Path("old"), {}, {f"learner/{name}": array for name, array in state.items()})
    tensors, migrated = CHECKPOINT_FORMAT.load(Path("old"))[1], Replay(STEP, 400)
    migrated.restore({name: tensors[f"learner/{name}"] for name in state}, are_sound)
    assert drawn_from(migrated) == drawn_from(replay)


@pytest.mark.parametrize(
    ("actors", "actor_load", "learner_load", "advice"),
    [
        (64, 0.3, 0.98, "replay.batches"),
        (64, 0.3, 0.2, "rounds.games"),
        (64, 0.95, 0.9, None),
        (2, 0.55, 0.9, None),
    ],
)
def test_idle_actors_get_advice_once(caplog, actors, actor_load, learner_load, advice):
    adviser = Adviser()
    metrics = {
        "cluster/live_actors": actors,
        "cluster/actor_load": actor_load,
        "cluster/learner_load": learner_load,
    }
    for _ in range(10):
        adviser.observe(metrics, seconds=10)
    assert [advice in message for message in caplog.messages] == [True] * bool(advice)
