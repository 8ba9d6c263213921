"""Which commit a run says that it was made by."""

import subprocess

from tdleaf.system.provenance import checkout_commit, installed_commit, provenance
from tdleaf.system.version import code_digest
from tests.helpers import needs


def git(*arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@needs("git")
def test_only_a_checkout_of_our_own_gives_a_commit(tmp_path):
    ours, vendored = tmp_path / "src/tdleaf", tmp_path / "venv/site-packages/tdleaf"
    for package in (ours, vendored):
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
    git("init")
    git("add", "venv")
    git("commit", "-m", "Another project")
    assert (checkout_commit(ours), checkout_commit(vendored)) == (None, None)
    git("add", "src")
    git("commit", "-m", "Ours")
    assert checkout_commit(ours) == git("rev-parse", "HEAD")
    (ours / "__init__.py").write_text("edited = True")
    assert checkout_commit(ours) == git("rev-parse", "HEAD") + "-dirty"


def test_pip_knows_the_commit_only_of_an_install_from_a_repository():
    assert installed_commit('{"url": "u", "vcs_info": {"vcs": "git", "commit_id": "ab"}}') == "ab"
    assert installed_commit('{"url": "u", "dir_info": {}}') is installed_commit(None) is None


def test_the_code_and_its_libraries_are_named():
    assert provenance()["code_digest"] == code_digest()
    assert provenance().keys() >= {"tdleaf", "python", "numba", "numpy", "ray", "mlflow"}
