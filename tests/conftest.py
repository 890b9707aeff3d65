import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["model_fixtures", "page_fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "transformers" in item.fixturenames:
            item.add_marker("models")


@pytest.fixture(scope="session")
def data():
    """The folder of public data with known answers."""
    folder = os.environ.get("SELFREP_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SELFREP_DATA does not name the folder of public test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def selfrep():
    """Run the command in a process of its own, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "selfrep_sa", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep upgraded shards out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platformdirs.user_cache_path", lambda name: tmp_path_factory.getbasetemp() / "cache")
        yield
