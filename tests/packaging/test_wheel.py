"""tdleaf as users install it: by itself, and used away from the checkout."""

import json
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT, summary_of

pytestmark = [pytest.mark.slow, pytest.mark.own_cache]

USERS_MODULES = ("actors", "cluster", "configs", "engine", "learner")
SCRIPT = """
import tdleaf

tdleaf.train(games=200, actors=1, out="run")
print(tdleaf.__file__)
"""
# What the install adds to a bare Python, whichever way it does it.
TOP_LEVEL_NAMES = """
import pkgutil, site, sys

bare = set(sys.path)
site.addsitedir(sys.argv[1])
print(*(module.name for module in pkgutil.iter_modules(set(sys.path) - bare)))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(hook, source, folder):
    """Through the hook that pip calls. pip itself would fetch the backend from the network."""
    script = f"import hatchling.build, sys; print(hatchling.build.{hook}(sys.argv[1]))"
    return folder / run(sys.executable, "-P", "-c", script, folder, cwd=source).strip()


class Installation:
    def __init__(self, wheel, folder):
        venv.create(folder)
        self.bin, self.site = folder / "bin", next(folder.glob("lib/*/site-packages"))
        self.python = self.bin / "python"
        pip = [sys.executable, "-m", "pip", "--python", self.python]
        run(*pip, "install", "--no-deps", "--no-index", wheel)
        self.names = run(self.python, "-I", "-S", "-c", TOP_LEVEL_NAMES, self.site).split()
        # The libraries are borrowed, since tests have no network. That leaves out the checkout.
        (self.site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    def files(self):
        return {path for path in self.site.rglob("*") if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """From the sdist, which can lose the linked packages where a direct build keeps them."""
    folder = tmp_path_factory.mktemp("dist")
    with tarfile.open(build("build_sdist", ROOT, folder)) as sdist:
        sdist.extractall(folder / "source", filter="data")
    return build("build_wheel", next((folder / "source").iterdir()), folder)


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return Installation(wheel, tmp_path_factory.mktemp("wheel") / "my env")


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    folder = tmp_path / "héllo wörld"
    folder.mkdir()
    for name in USERS_MODULES:
        (folder / f"{name}.py").write_text(f"raise SystemExit('the wrong {name}.py was imported')")
    monkeypatch.chdir(folder)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_the_wheel_holds_a_real_copy_of_every_file(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    data = [
        "models/shipped.safetensors",
        "models/shipped_xiangqi.safetensors",
        "configs/shipped.toml",
        "py.typed",
    ]
    folders = [path for path in (ROOT / "src" / "tdleaf").iterdir() if path.is_dir()]
    files = [ROOT / "src" / "tdleaf" / name for name in data]
    files += [path for folder in folders for path in folder.rglob("*.py")]
    assert {"learner", "configs", "sweeps"} <= {folder.name for folder in folders}
    names = {path.relative_to(ROOT / "src").as_posix(): path for path in files}
    assert [name for name, path in names.items() if packed.get(name) != path.read_bytes()] == []


def test_the_wheel_installs_one_name(installed):
    assert installed.names == ["tdleaf"]
    assert [path.name for path in installed.site.iterdir() if path.suffix == ""] == ["tdleaf"]


def test_the_editable_install_gives_one_name(tmp_path):
    editable = Installation(build("build_editable", ROOT, tmp_path), tmp_path / "env")
    assert editable.names == ["tdleaf"]


@pytest.mark.usefixtures("users_folder")
def test_the_wheel_trains_and_plays_beside_the_users_own_modules(installed):
    before, tdleaf = installed.files(), installed.bin / "tdleaf"
    Path("script.py").write_text(SCRIPT)
    assert Path(run(installed.python, "script.py").strip()).is_relative_to(installed.site)
    assert summary_of("run")["games"] == 200
    match = run(tdleaf, "match", "run", "material", "--games", "4", "--json")
    assert json.loads(match)["games"] == 4
    assert "bestmove" in run(installed.bin / "tdleaf-uci", input="go depth 3\n")
    assert "spline" in run(tdleaf, "sweep", "evaluators", "--set", "games=50", "--set", "seed=1")
    assert installed.files() == before
