"""The built wheel, installed by itself and used away from the checkout."""

import json
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.helpers import ROOT


@pytest.mark.slow
def test_the_wheel_carries_all_that_the_commands_need(tmp_path):
    environment, work = tmp_path / "my env", tmp_path / "héllo wörld"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    venv.create(environment)
    python = environment / "bin" / "python"
    install = ["install", "--no-deps", "--no-index", next(tmp_path.glob("*.whl"))]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # The libraries are borrowed, since tests have no network. This does not bring in the checkout.
    site = next(environment.glob("lib/*/site-packages"))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    installed = set(site.rglob("*"))
    work.mkdir()
    (work / "learner.py").write_text("raise SystemExit('the wrong module')")

    def run(*command, **options):
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    tdleaf = environment / "bin" / "tdleaf"
    assert run(python, "-P", "-c", "import engine; print(engine.__file__)").startswith(str(site))
    run(tdleaf, "train", "--games", "200", "--out", "run")
    assert (
        json.loads(run(tdleaf, "match", "run", "material", "--games", "4", "--json"))["games"] == 4
    )
    assert "bestmove" in run(environment / "bin" / "tdleaf-uci", input="go depth 3\n")
    assert "spline" in run(tdleaf, "sweep", "evaluators", "--set", "games=50", "--set", "seed=1")
    assert {
        path for path in set(site.rglob("*")) - installed if "__pycache__" not in path.parts
    } == set()
