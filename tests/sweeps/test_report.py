"""A sweep's tables and figures, from results that are made up."""

import csv
import itertools
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from tdleaf.config.build import build_config
from tdleaf.rating.scale import EloScale, Rating
from tdleaf.search.limits import Limit
from tdleaf.sweeps.figures import heat_map, learning_curves
from tdleaf.sweeps.grid import Cell
from tdleaf.sweeps.report import description, write_report
from tdleaf.sweeps.results import CellResult, Point, SeedResult

RATED_ON = (
    EloScale(version=1, rungs={"even": 300}, most_pairs=1, intransitivity=[]),
    Limit(nodes=1000),
)
CONFIG = build_config([])
SCHEDULES = [f"[[0, 0.125], [0.25, 0.375], [0.5, 0.625], [1, 0.{end}5]]" for end in range(5)]


def curve(elo):
    return [
        Point(games, games / 100, Rating(at, at - 10, at + 30, 80))
        for games, at in ((0, 20), (500, elo))
    ]


def result(values, elo):
    runs = [
        SeedResult(
            Cell(values | {"seed": seed}, CONFIG.model_copy(update={"seed": seed}), []),
            curve(elo + luck),
        )
        for seed, luck in ((1, -50), (2, 50))
    ]
    return CellResult(values, runs, curve(elo))


def grid(axes):
    mixes = enumerate(itertools.product(*axes.values()))
    return [result(dict(zip(axes, mix, strict=True)), 300 + index) for index, mix in mixes]


def columns(name, *keys):
    with Path(name).open(encoding="utf-8") as file:
        return [tuple(row[key] for key in keys) for row in csv.DictReader(file)]


def test_the_files_hold_every_seed_and_point_and_users_text_stays_text(tmp_path):
    odd = "=$\\bad{$<b>"
    write_report(grid({"model.init": [odd, "b"], "games": ["500"]}), tmp_path, *RATED_ON)
    assert Path("results.csv").read_text().splitlines()[:2] == [
        "model.init,games_budget,seeds,elo,elo_low,elo_high,win_rate,win_rate_low,win_rate_high,"
        "games,cpu_seconds",
        f"'{odd},500,2,300,290,330,0.5,0.4856,0.5431,500,5.0",
    ]
    assert columns("seeds.csv", "model.init", "seed", "elo")[1:] == [
        (f"'{odd}", "2", "350"),
        ("b", "1", "251"),
        ("b", "2", "351"),
    ]
    points = columns("curves.csv", "seed", "games", "elo", "rating_games")
    assert (len(points), points[2:4]) == (8, [("2", "0", "20", "80"), ("2", "500", "350", "80")])
    assert columns("mean_curves.csv", "elo") == [("20",), ("300",), ("20",), ("301",)]
    for name in ("heat_map", "learning_curves"):
        assert odd in "".join(ElementTree.parse(f"{name}.svg").getroot().itertext())
        assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")  # matplotlib warns when it cannot fit a layout
@pytest.mark.parametrize(
    "axes",
    [
        {"td.lambda": SCHEDULES, "optimiser.rate": SCHEDULES[:2], "search.depth": ["1", "2"]},
        {"td.lambda": [str(step / 100) for step in range(60)]},
        {},
    ],
)
def test_no_label_is_overprinted_or_cut_off(axes):
    tiles, curves = heat_map(grid(axes), *RATED_ON), learning_curves(grid(axes), *RATED_ON)
    for figure in (tiles, curves):
        FigureCanvasAgg(figure)
        figure.draw_without_rendering()
    plot = tiles.axes[0]
    labels = [*plot.get_xticklabels(), *plot.get_yticklabels(), *plot.texts, *tiles.texts]
    for figure, parts in ((tiles, labels), (curves, [*curves.legends, *curves.axes])):
        boxes = [box for part in parts if (box := part.get_tightbbox()).width > 1]
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_the_description_names_the_best_cell_and_fits_a_tag():
    lines = description(
        grid({"td.lambda": ["a|b", "[[0, 0.4], [1, 0.7]]"]}), *RATED_ON
    ).splitlines()
    assert lines[0] == "Best: `td.lambda=0.4→0.7` with Elo 301 [291, 331]."
    assert lines[5].startswith(r"| `a\|b`")
    long = description(grid({"td.n": list(map(str, range(1000)))}), *RATED_ON)
    assert len(long) < 5000
    assert "`999`" in long and "all 1,000 cells" in long
