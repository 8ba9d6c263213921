"""An edit takes effect in the next process, though the cache of machine code is warm."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tdleaf
from tdleaf.system import version

LINKED = ["actors", "cluster", "learner"]
HEADER = "from tdleaf.jit.decorators import compiled, kernel, specialised\n"
CALLEE = "@kernel\ndef f(): return 1\n"


def caller(imports, call="f()"):
    return f"{imports}\n@compiled\ndef run(): return {call}\n"


# Each case is a package with a module `caller`. Every file that is CALLEE is edited.
CASES = {
    "from_import": {"caller": caller("from from_import.x import f"), "x": CALLEE},
    "plain_import": {"caller": caller("import plain_import.x", "plain_import.x.f()"), "x": CALLEE},
    "renamed": {"caller": caller("import renamed.x as y", "y.f()"), "x": CALLEE},
    "relative_name": {"caller": caller("from .x import f"), "x": CALLEE},
    "relative_module": {"caller": caller("from . import x", "x.f()"), "x": CALLEE},
    "linked": {"caller": caller("from linked.link.x import f"), "link/x": CALLEE},
    "top_level_from": {"caller": caller("from x import f"), "../x": CALLEE},
    "top_level_import": {"caller": caller("import y", "y.f()"), "../y": CALLEE},
    "parent": {"caller": caller("import parent.x", "parent.f()"), "x": "", "__init__": CALLEE},
    "guarded": {"caller": caller("try: from .x import f\nexcept ImportError: pass"), "x": CALLEE},
    "callees_callee": {
        "caller": caller("from .middle import g", "g()"),
        "middle": "from .x import f\n@kernel\ndef g(): return f()",
        "x": CALLEE,
    },
    "circular": {
        "caller": caller("import circular.back\nfrom .x import f"),
        "back": caller("import circular.caller", "0"),
        "x": CALLEE,
    },
    "template": {
        "caller": "from . import loop, x\nrun = specialised(loop.run, g=x.f)",
        "loop": "def run(): return g()",
        "x": CALLEE,
    },
}
UNEDITED = {
    "unchanged": {"caller": caller("from .x import f"), "x": "@kernel\ndef f(): return 7"},
    "twins": {
        "caller": "from . import a, b\ndef loop(): return g()\n"
        "specialised(loop, g=a.f)()\nrun = specialised(loop, g=b.f)",
        "a": "@kernel\ndef f(): return 3",
        "b": "@kernel\ndef f(): return 4",
    },
}
REPORT = """
import importlib, json, sys
from tdleaf.jit.cache import folder_for
from tdleaf.learner.gradients import add_gradient

runs = {case: importlib.import_module(f"{case}.caller").run for case in sys.argv[1:]}
report = {
    case: {"value": run(), "was_loaded": bool(run.stats.cache_hits)} for case, run in runs.items()
}
print(json.dumps(report | {"learner's folder": folder_for(add_gradient).name}))
"""


def replace_by_link(folder, target):
    folder.rename(target)
    folder.symlink_to(target)


def copy_tdleaf(folder):
    """With real folders, as in a wheel."""
    ignored = shutil.ignore_patterns("__pycache__", "*.safetensors")
    return shutil.copytree(Path(tdleaf.__file__).parent, folder / "tdleaf", ignore=ignored)


def add_comment(path):
    path.write_text(path.read_text(encoding="utf-8") + "# edited\n", encoding="utf-8")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """From before and after the edits. Numba is slow to start, so all cases share two processes."""
    root = tmp_path_factory.mktemp("cache")
    source, cases = root / "src", CASES | UNEDITED
    replace_by_link(copy_tdleaf(source) / "learner", root / "learner")
    files = {
        source / case / f"{name}.py": text
        for case, modules in cases.items()
        for name, text in ({"__init__": ""} | modules).items()
    }
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEADER + text)
    replace_by_link(source / "linked" / "link", root / "link")

    def report():
        # Python's own cache could miss an edit that keeps a file's size, hence -B.
        command = [sys.executable, "-B", "-c", REPORT, *cases]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(root / "cache")}
        return json.loads(subprocess.check_output(command, cwd=source, env=environment))

    before = report()
    for path, text in files.items():
        if text == CALLEE:
            path.write_text(HEADER + CALLEE.replace("1", "2"))
    add_comment(root / "learner" / "targets.py")
    return before, report()


@pytest.mark.parametrize("case", CASES)
def test_an_edit_to_a_callee_takes_effect(reports, case):
    assert [report[case]["value"] for report in reports] == [1, 2]


@pytest.mark.parametrize("case", UNEDITED)
def test_an_unchanged_function_is_compiled_once_and_then_loaded(reports, case):
    assert [report[case]["was_loaded"] for report in reports] == [False, True]


def test_callees_of_the_same_name_are_not_confused(reports):
    assert [report["twins"]["value"] for report in reports] == [4, 4]


def test_the_cache_sees_the_linked_learner(reports):
    before, after = (report["learner's folder"] for report in reports)
    assert before != after


def test_the_code_digest_sees_linked_packages_as_it_does_real_ones(tmp_path, monkeypatch):
    package, digest = copy_tdleaf(tmp_path), version.code_digest.__wrapped__
    monkeypatch.setattr(version, "_ROOT", package)
    seen = {digest()}
    for name in LINKED:
        replace_by_link(package / name, tmp_path / name)
    assert digest() in seen
    for name in LINKED:
        add_comment(tmp_path / name / "__init__.py")
        seen.add(digest())
    assert len(seen) == 1 + len(LINKED)
