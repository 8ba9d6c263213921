import doctest
import re
import runpy

import pytest

from tests.helpers import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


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


def test_a_middle_lambda_is_best_on_the_random_walk(capsys):
    runpy.run_path(str(ROOT / "examples" / "random_walk.py"))["main"]()
    errors = dict(re.findall(r"λ = (\S+): least error (\S+),", capsys.readouterr().out))
    assert min(errors, key=errors.get) in ("0.4", "0.8", "0.9")
    assert max(errors, key=errors.get) == "1"
