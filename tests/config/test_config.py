import tomllib
from pathlib import Path

import pytest

from tdleaf.config.build import build_config, settings_of, to_toml
from tdleaf.config.effects import check_effects
from tdleaf.config.schedules import value_at
from tdleaf.config.sources import (
    PRESETS,
    Source,
    flatten,
    parse_assignments,
    read_file,
    sources_from,
)
from tdleaf.errors import InputError
from tdleaf.models.file import save_model
from tdleaf.sweeps.grid import read_grid
from tests.helpers import NET, TESTS, noisy_model


def config_from(text="", *assignments, **flags):
    Path("run.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    return build_config(
        sources_from("run.toml", ("--set", parse_assignments(assignments)), ("the flags", flags))
    )


def test_a_flag_beats_set_which_beats_the_file():
    assert config_from("seed = 1", "seed=2", seed=3).seed == 3
    assert config_from("seed = 1", "seed=2", seed=None).seed == 2
    assert config_from("seed = 1").seed == 1


def test_set_reads_toml_or_plain_text():
    given = ["a='My Run'", "b=My Run", "c=False", "d=[1, 2]", "tracking.name=7"]
    assert list(parse_assignments(given).values()) == ["My Run", "My Run", False, [1, 2], "7"]


def test_either_budget_replaces_both():
    assert (config_from().minutes, config_from().games) == (2, None)
    assert config_from("minutes = 5", games=100).minutes is None
    assert config_from("games = 5", "minutes=1").games is None


@pytest.mark.parametrize(
    "text",
    [
        '"td.lambda" = 0.5\n"model.kind" = "linear"',
        '\ufeff\r\n[TD]\r\nLambda = 0.5\r\n\r\n[Model]\r\nKIND = "Linear"\r\n',
        'td.lambda = 0.5 # λ\nmodel.kind = "linear"'.encode("utf-16"),
        'td.lambda = 0.5 # café\nmodel.kind = "linear"'.encode("cp1252"),
    ],
    ids=range(4),
)
def test_a_file_as_people_save_it(text):
    assert config_from(text) == config_from("", "td.lambda=0.5", "model.kind=linear")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("td.lamda = 1", "run.toml: td.lamda is not a setting. Did you mean td.lambda?"),
        ("depth = 3", "Did you mean search.depth?"),
        ("td = 3", "td is not a setting"),
        ("td.lambda = 2", "run.toml: td.lambda = 2: should be less than or equal to 1"),
        ("td.lambda = nan", "td.lambda = nan"),
        ("search.depth = true", "search.depth = True: should be a valid integer"),
        ("search.depth = [[0, 1], [0.5, 0]]", "run.toml: search.depth[1][1] = 0"),
        ("search.depth = [[0.5, 1], [0.2, 2]]", "rising order"),
        ("model.width = 1000000", "model.width = 1000000"),
        ("model.kind = [1]", "model.kind"),
        ("minutes = 'long'", "minutes = 'long'"),
        ("games = 1\nminutes = 1", "one budget"),
        ("td.view = 'backward'", "needs model.kind"),
        ("model.init = 'material'\nmodel.kind = 'net'", "needs model.kind"),
        ("model.init = 'gone.safetensors'", "model.init: gone.safetensors: No such file"),
        ("sparring.opponents = ['stockfish']", "sparring.opponents[0]"),
        ("seed = 1\nSEED = 2", "seed is given twice"),
        ("My first run\nseed = 1", "line 1"),
        ("a = " + "[" * 100_000, "run.toml: it is"),
        ("#" * 2**21, "larger than the limit"),
        ("[sweep]\nseed = [1]", "tdleaf sweep run.toml"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals_name_the_key_and_the_cause(text, message):
    with pytest.raises(InputError) as refusal:
        config_from(text)
    assert message in str(refusal.value)


def run_from(*assignments, file=None):
    sources = sources_from(file, ("--set", parse_assignments(assignments)))
    config = build_config(sources)
    check_effects(sources, [config])
    return config


@pytest.mark.parametrize(
    "assignments",
    [
        "td.n=4",
        "td.target=n-step td.lambda=0.5",
        "model.knots=7",
        "model.kind=linear model.knots=7",
        "model.kind=spline model.width=64",
        "model.kind=linear model.king_buckets=4",
        "sparring.nodes=5",
        "sparring.follow=false",
        "optimiser.kind=sgd replay.recency=3",
        "rounds.games=32 optimiser.games=64",
        "yardstick.checks=0 yardstick.share=0.1",
        "search.depth=1 search.nodes=500",
        "game=2048 play.decided_score=500",
    ],
)
def test_a_typed_setting_that_does_nothing_is_refused(assignments):
    key = assignments.split()[-1].partition("=")[0]
    with pytest.raises(InputError, match=f"--set: {key} has no effect"):
        run_from(*assignments.split())


def test_presets_and_saved_configs_may_hold_idle_settings():
    assert run_from("sparring.opponents=[]", "td.only_foreseen=false", file="knightcap").games
    assert run_from("td.target=n-step", file=TESTS / "samples/v1/run/config.toml").td.n == 4


def test_planned_settings_make_way_for_typed_ones():
    assert run_from("search.nodes=100000").search.depth == 100
    assert run_from("search.nodes=100000", "search.depth=3").search.depth == 3
    assert (
        run_from("search.nodes=500", file=TESTS / "samples/v1/run/config.toml").search.depth == 100
    )
    late = run_from("search.nodes=[[0, 0], [0.5, 900]]").search.depth
    assert [value_at(late, progress) for progress in (0, 0.3, 0.6)] == [1, 2, 100]
    assert value_at(run_from("optimiser.games=512").rounds.games, 0) == 512


def test_the_shipped_model_can_start_a_run_on_any_machine():
    assert run_from("model.init=Shipped").model.init == "shipped"


def test_schedules():
    points = [(0.2, 1.0), (0.6, 3.0), (1.0, 0.0)]
    assert [value_at(points, progress) for progress in (0, 0.4, 0.6, 0.9, 2)] == pytest.approx(
        [1, 2, 3, 0.75, 0]
    )
    assert [value_at([(0, 1), (0.5, 3)], progress) for progress in (0.4, 0.5, 0.8)] == [1, 3, 3]
    assert value_at(config_from("td.lambda = [[0, 0], [1, 1]]").td.lam, 0.25) == 0.25
    assert value_at(5, 0.5) == 5


def test_defaults_follow_the_budget_and_what_is_given_holds():
    assert config_from(minutes=2).search.depth != config_from(minutes=120).search.depth
    assert config_from("search.depth = 2", minutes=120).search.depth == 2


def test_the_stored_config_reads_back_the_same():
    config = config_from("tracking.name = 'a, \"b\" [\\n]'", "td.lambda=[[0, 0], [1, 0.9]]")
    assert (
        build_config([Source("stored", flatten(tomllib.loads(to_toml(settings_of(config)))))])
        == config
    )


def test_an_initial_model_gives_its_shape():
    save_model(noisy_model(NET), Path("start.safetensors"))
    assert config_from("model.init = 'start.safetensors'").model.king_buckets == NET.king_buckets
    with pytest.raises(InputError, match=r"model\.width = 64, but model\.init has 32"):
        config_from("model.init = 'start.safetensors'\nmodel.width = 64")


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.toml")))
def test_every_preset_is_valid(preset):
    if any(key.startswith("sweep.") for key in read_file(preset).settings):
        assert len({cell.config.seed for cell in read_grid(preset, {}).cells}) >= 3
    else:
        assert build_config([read_file(preset)]) != build_config([])


def grid_from(text, **overrides):
    Path("grid.toml").write_text(text)
    return read_grid("grid.toml", overrides)


def test_a_grid_has_every_mix():
    grid = grid_from(
        'games = 9\n[sweep]\nseed = [1, 2]\n"td.lambda" = [0, 0.7]\n'
        "search.depth = [1, [[0, 1], [1, 2]]]"
    )
    assert len({cell.folder_name for cell in grid.cells}) == 8
    assert (
        grid.cells[2].name
        == grid.cells[2].config.tracking.name
        == "td.lambda=0.7 search.depth=1 seed=1"
    )
    assert {(cell.config.games, cell.config.td.lam) for cell in grid.cells} == {(9, 0), (9, 0.7)}
    assert len(grid_from("[sweep]\nseed = [1, 2]\ngames = [5, 6]", minutes=1).cells) == 2


def test_a_grid_trains_no_model_twice():
    grid = grid_from("[sweep]\ntd.target = ['lambda', 'n-step']\ntd.n = [2, 8]")
    assert [cell.name for cell in grid.cells] == [
        "td.target=lambda",
        "td.target=n-step td.n=2",
        "td.target=n-step td.n=8",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = 1", r"needs a \[sweep\] table"),
        ("[sweep]\ntd.n = [1, 4]", r"\[sweep\]: td\.n has no effect"),
        ("[sweep]\nseed = 1", "seed needs a list"),
        ("[sweep]\nseed = [1, 1]", "twice"),
        ("[sweep]\nlambda = [1]", r"Did you mean td\.lambda"),
        ("[sweep]\ntd.lambda = [0, 0.5, 7]", r"in the cell td\.lambda=7"),
        ("[sweep]\nseed = [1]\n[rating]\nnodes = 0", "nodes = 0"),
        (f"[sweep]\nseed = {list(range(100))}\ngames = {list(range(1, 101))}", "10,000 cells"),
    ],
    ids=range(8),
)
def test_every_cell_is_checked_first(text, cause):
    with pytest.raises(InputError, match=cause):
        grid_from(text)
