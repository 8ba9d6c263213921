import doctest
import pkgutil
import re
import runpy

import pytest

from tests.helpers import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]  # which may name what is gone
PACKAGE = ROOT / "src" / "tdleaf"
# These look like the repository's folders, but are in a user's project, a run or a checkpoint.
OUTPUTS = {
    "runs",
    "sweeps",
    "mlartifacts",
    "checkpoints",
    "snapshots",
    "playing",
    "playing1",
    "snapshot",
    "games",
    "pgn",
    "plugins",
}


def code_in(page):
    """The text of its fenced blocks and of its spans in backticks."""
    return "\n".join(re.findall(r"```.*?```|`[^`]+`", page.read_text(encoding="utf-8"), re.DOTALL))


def missing_paths(code):
    """A path may start at the repository's root or at the package's."""
    words = re.findall(r"(?<![^\s`])\.?\w[\w./-]*(?![^\s`])", code)
    paths = [
        word
        for word in words
        if (word.endswith((".py", ".md")) and not re.match(r"FILE|my_", word))
        or (word.endswith("/") and word[:-1] not in OUTPUTS)
        or word.startswith((".ci/", "benchmarks/", "configs/", "docs/", "src/", "tests/"))
    ]
    return [path for path in paths if not ((ROOT / path).exists() or (PACKAGE / path).exists())]


def missing_names(code):
    """MLflow's tags are written like names, and count if the source has them as strings."""
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.glob("tracking/*.py"))
    missing = []
    for name in re.findall(r"(?<![\w./])tdleaf(?:\.\w+)+", code):
        try:
            pkgutil.resolve_name(name)
        except (AttributeError, ImportError):
            if f'"{name}"' not in source:
                missing.append(name)
    return missing


def test_the_examples_in_the_algorithm_page():
    failed, tried = doctest.testfile(
        str(ROOT / "docs" / "algorithm.md"), module_relative=False, encoding="utf-8"
    )
    assert (failed, tried > 10) == (0, True)


def test_the_settings_page_is_the_schemas():
    made = runpy.run_path(str(ROOT / "docs" / "make_settings.py"))
    assert made["PAGE"].read_text(encoding="utf-8") == made["page"](), "run `make format`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_paths_and_names_in_backticks_exist(page):
    code = code_in(page)
    assert missing_paths(code) + missing_names(code) == []


def test_a_wrong_path_or_name_is_noticed():
    code = "`engine/` `python learner/td.py` `search/tree.py` `tdleaf.train()` `tdleaf.td_errors`"
    assert missing_paths(code) == ["engine/", "learner/td.py"]
    assert missing_names(code) == ["tdleaf.td_errors"]


@pytest.mark.slow
@pytest.mark.own_cache
def test_a_middle_lambda_is_best_on_the_random_walk(capsys):
    runpy.run_path(str(ROOT / "examples" / "random_walk.py"))["main"]()
    errors = dict(re.findall(r"λ = (\S+): least error (\S+),", capsys.readouterr().out))
    assert min(errors, key=errors.get) in ("0.4", "0.8", "0.9")
    assert max(errors, key=errors.get) == "1"
