from pathlib import Path

import pytest

from tdleaf.cluster.options import ClusterOptions
from tdleaf.config.build import settings_of, to_toml
from tdleaf.errors import InputError
from tdleaf.sweeps.grid import read_grid
from tdleaf.sweeps.runner import _check_cell, run_sweep


@pytest.fixture
def grid():
    Path("grid.toml").write_text("games = 9\n[sweep]\nseed = [1]")
    return read_grid("grid.toml", {})


def test_a_cell_that_began_under_other_defaults_goes_on_unless_the_user_changed_them(grid):
    (cell,) = grid.cells
    Path("config.toml").write_text(to_toml(settings_of(cell.config) | {"yardstick.share": 0.03}))
    _check_cell(cell, Path(), ClusterOptions.chosen(), given_before={"games"})
    with pytest.raises(InputError, match=r"begun with yardstick\.share = 0\.03"):
        _check_cell(cell, Path(), ClusterOptions.chosen(), given_before={"yardstick.share"})


def test_a_sweep_does_not_start_over_a_users_file(grid):
    Path("events.jsonl").write_text('{"mine": 1}\n')
    with pytest.raises(InputError, match=r"would write over its events\.jsonl"):
        run_sweep(grid, Path(), ClusterOptions.chosen(), print)
