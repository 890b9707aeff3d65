"""The package as a user gets it: installed away from the checkout. Its dependencies are borrowed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def pip(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "pip", *map(str, arguments), "--no-deps", "--no-build-isolation"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def contents(folder):
    return {
        p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.suffix != ".pyc"
    }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    pip("wheel", ROOT, "--wheel-dir", folder)
    pip("install", *folder.glob("*.whl"), "--target", folder / "site")
    return folder / "site"


def run_installed(site, folder, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(site), **{name: str(value) for name, value in variables.items()}}
    command = [sys.executable, site / "bin/selfrep", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def test_the_demo_runs_from_a_wheel_and_compiles_once(site, tmp_path):
    first, second = (
        run_installed(site, tmp_path, "demo", "-o", "out", NUMBA_CACHE_DIR=tmp_path / "cache")
        for _ in range(2)
    )
    assert "Compiling" in first.stderr and "Compiling" not in second.stderr
    assert str(site) in first.stderr and first.stdout == second.stdout
    assert json.loads((tmp_path / "out/report.json").read_text())["systems"][0]["families"]


def test_a_git_url_installs_the_same_files(site, tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    repository = tmp_path / "repository"
    shutil.copytree(
        ROOT, repository, ignore=shutil.ignore_patterns(".git", ".venv", ".work", ".*_cache", "__pycache__")
    )
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run(["git", *identity, *step], cwd=repository, check=True)
    pip("install", f"git+{repository.as_uri()}", "--target", tmp_path / "site")
    assert contents(tmp_path / "site/selfrep_sa") == contents(site / "selfrep_sa")


def test_nothing_need_be_writable(site, tmp_path):
    """Files stand where the cache folders would go, which stops even root."""
    shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__"))
    for module in list((tmp_path / "site").rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    (tmp_path / "a.txt").write_text("one two three four\n" * 2)
    done = run_installed(
        tmp_path / "site", tmp_path, "score", "a.txt", "--json", HOME=home, XDG_CACHE_HOME=home
    )
    assert json.loads(done.stdout)[0]["score"] == 1 and "NUMBA_CACHE_DIR" in done.stderr
