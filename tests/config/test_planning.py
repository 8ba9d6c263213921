"""Defaults that follow the work, and the forecast that they rest on."""

import itertools
import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

import tdleaf
from tdleaf.config.build import build_config, settings_of
from tdleaf.config.forecast import Machine, Position, batch_count, forecast, learner_threads
from tdleaf.config.schedules import largest, points_of, value_at
from tdleaf.config.sources import Source, read_file
from tdleaf.errors import InputError
from tdleaf.games.chess.game import Chess
from tdleaf.games.interface import Costs
from tdleaf.models.file import save_model
from tdleaf.models.origin import experience
from tdleaf.training import plan as planning
from tests.helpers import NET, noisy_model


def planned(cores=2, learner_cores=None, start=(0, 0), **settings):
    given = {key.replace("__", "."): value for key, value in settings.items()}
    machine = Machine(cores, learner_cores or cores)
    return build_config([Source("test", given)], machine=machine, start=Position(*start))


@pytest.fixture(autouse=True)
def _usual_cores(monkeypatch):
    monkeypatch.setattr(planning, "_core_speed", lambda game: 1.0)


def test_a_budget_of_games_is_planned_alike_on_any_machine():
    assert planned(1, games=300_000) == planned(256, games=300_000) != planned(1, games=30_000)


@pytest.mark.parametrize(("cores", "minutes"), [(4, 1), (16, 1), (64, 1), (64, 10)])
def test_many_cores_get_the_plan_of_two_cores_for_longer(cores, minutes):
    many, two = planned(cores, minutes=minutes), planned(2, minutes=cores * minutes / 2)
    assert many.model.width == pytest.approx(two.model.width, abs=32)
    assert largest(many.search.depth) == largest(two.search.depth)
    assert many.optimiser.games == pytest.approx(two.optimiser.games, rel=0.15)
    assert largest(many.optimiser.rate) == pytest.approx(largest(two.optimiser.rate), rel=0.1)


def test_a_little_more_work_changes_a_plan_a_little():
    def figures(minutes):
        config = planned(minutes=minutes)
        depth = sum(value_at(config.search.depth, step / 100) for step in range(100)) / 100
        rate, rounds = largest(config.optimiser.rate), largest(config.rounds.games)
        return config.model.width, depth, rate, config.optimiser.games, rounds

    for before, after in itertools.pairwise(figures(0.25 * 1.1**step) for step in range(90)):
        assert after[1] >= before[1] - 0.02
        assert all(2 / 3 <= now / then <= 3 / 2 for now, then in zip(after, before, strict=True))


def test_a_small_head_is_given_less_to_learn():
    small, large = planned(64, 2, minutes=10), planned(64, 16, minutes=10)
    assert value_at(small.search.depth, 0.1) > value_at(large.search.depth, 0.1)
    assert max(stretch.threads for stretch in forecast(small, Machine(64, 2))) == 2


def test_what_the_user_gives_holds_and_the_rest_fits_it():
    deep = planned(64, minutes=1, search__depth=8, replay__batches=30)
    assert (deep.search.depth, deep.replay.batches) == (8, 30)
    assert deep.optimiser.games < planned(64, minutes=1).optimiser.games
    assert planned(games=10**6, rounds__games=100).optimiser.games == 100
    odd = planned(games=10**6, optimiser__games=77)
    assert all(games % 77 == 0 for _, games in points_of(odd.rounds.games))


@pytest.mark.parametrize(
    "budget", [{"games": 1}, {"games": 10**12}, {"minutes": 1e-6}, {"minutes": 1e7}]
)
@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"model__init": "shipped"},
        {"search__nodes": 10**6},
        {"search__depth": 100},
        {"optimiser__kind": "sgd"},
    ],
)
def test_every_budget_has_a_plan(budget, kind):
    for cores in (1, 4096):
        config = planned(cores, **budget, **kind)
        assert config.progress(*forecast(config, Machine(cores, cores))[-1].end) == pytest.approx(1)


def test_a_trained_model_is_taken_on_gently():
    new, short, long = (
        planned(games=3000),
        *(planned(games=games, model__init="shipped") for games in (3000, 200_000)),
    )
    origin = tdleaf.load_model().model.origin
    assert short.model.experience == origin["games"] + origin["started_from"]["games"]
    assert 5 * largest(short.optimiser.rate) < largest(long.optimiser.rate)
    assert largest(long.optimiser.rate) < largest(new.optimiser.rate)
    assert value_at(long.optimiser.rate, 0) == 0
    assert largest(short.replay.batches) < largest(long.replay.batches) < new.replay.batches
    assert value_at(short.search.depth, 0) > value_at(new.search.depth, 0)
    veteran = planned(games=3000, model__init="shipped", model__experience=400_000)
    assert value_at(veteran.search.depth, 0) > largest(new.search.depth)


def test_experience_adds_up_along_a_models_ancestors():
    first = {"games": 100, "settings": {}}
    assert experience({"games": 20, "started_from": first}) == 120
    assert (
        experience({"games": 3, "settings": {"model.experience": 7}, "started_from": first}) == 10
    )
    assert experience({"games": "many"}) == experience({}) > 10_000
    save_model(replace(noisy_model(NET), origin=first), Path("start.safetensors"))
    assert planned(model__init="start.safetensors").model.experience == 100
    assert planned(model__init="start.safetensors", model__experience=5).model.experience == 5


def test_the_rest_of_a_run_is_planned_from_where_it_stands():
    start = (40_000, 60)
    same, grown = planned(2, start=start, minutes=2), planned(128, start=start, minutes=2)
    for progress in (0.5, 0.75, 1):
        whole = value_at(planned(2, minutes=2).optimiser.rate, progress)
        assert value_at(same.optimiser.rate, progress) == pytest.approx(whole, rel=0.2)
    assert value_at(grown.search.depth, 0.9) > value_at(same.search.depth, 0.9)
    assert value_at(grown.rounds.games, 0.9) > 4 * value_at(same.rounds.games, 0.9)


@pytest.mark.parametrize(
    ("cores", "learner_cores", "threads"), [(2, 2, 1), (16, 16, 4), (64, 64, 16), (64, 12, 8)]
)
def test_threads_keep_up_and_share_the_shards_evenly(cores, learner_cores, threads):
    config, costs = planned(learner__shards=16), Costs(actor=0.85, learner=0.15)
    assert learner_threads(config, costs, Machine(cores, learner_cores)) == threads
    assert learner_threads(planned(learner__threads=5), costs, Machine(cores, learner_cores)) == 5


def test_batches_are_even_short_and_worth_sending():
    assert batch_count(256, 0.003, actors=2) == 2
    assert batch_count(256, 0.02, actors=2) == 6
    assert batch_count(3, 10.0, actors=8) == 3
    assert batch_count(100, 0.001, actors=64) == 10


def test_the_forecast_of_a_worked_example(monkeypatch):
    """Half the games at 1 s each and half at 2 s, on 4 cores, with next to no overhead."""
    monkeypatch.setattr(Chess, "costs", lambda _, config, at: Costs(1 + (at >= 0.5), 0))
    monkeypatch.setattr("tdleaf.config.forecast._BESIDE_CORES", 0)
    config = planned(games=4000, search__depth=[[0, 1], [0.5, 2]], yardstick__checks=0)
    assert forecast(config, Machine(4, 4))[-1].end == pytest.approx((4000, 1500), rel=0.025)
    assert forecast(config, Machine(4, 4, 2))[-1].end.seconds == pytest.approx(750, rel=0.025)


def test_more_games_can_use_more_cores():
    few, many = (tdleaf.plan(games=games).usable_cores for games in (3000, 20_000_000))
    assert few < 16 < 128 < many
    assert (
        tdleaf.plan(games=3000, cores=64).busy < 0.3 < 0.9 < tdleaf.plan("cluster", cores=64).busy
    )


def test_a_written_plan_is_the_same_run_with_a_budget_of_games(capsys):
    from tdleaf.cli.commands.planning import plan

    plan(cores=16, minutes=1, out=Path("plan.toml"), as_json=True)
    shown = json.loads(capsys.readouterr().out)
    written, timed = build_config([read_file("plan.toml")]), planned(16, minutes=1)
    assert [path.name for path in Path().iterdir()] == ["plan.toml"]
    assert shown["settings"] == settings_of(timed)
    assert (written.games, written.minutes) == (shown["games"], None)
    assert build_config([read_file("plan.toml")], machine=Machine(99, 3)) == written
    for before, after in zip(
        *(forecast(c, Machine(16, 16)) for c in (timed, written)), strict=True
    ):
        assert after.end == pytest.approx(before.end, rel=0.02)
        rates = (value_at(c.optimiser.rate, c.progress(*after.end)) for c in (timed, written))
        assert math.isclose(*rates, rel_tol=0.03)
    with pytest.raises(InputError, match="--force replaces it"):
        plan(cores=2, out=Path("plan.toml"))
    with pytest.raises(InputError, match="cores = 0"):
        plan(cores=0)
