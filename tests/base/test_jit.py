"""A kernel runs whatever the state of numba's cache."""

import importlib.util
import sys

import numba.core.caching
import pytest

from selfrep_sa.base import jit


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a kernel as a new process would, and return what that said."""
    source = tmp_path / "doubling.py"
    source.write_text("from selfrep_sa.base.jit import kernel\n@kernel\ndef double(x: int):\n return 2 * x\n")
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def call():
        said = []
        monkeypatch.setattr(jit, "_say_once", said.append)
        specification = importlib.util.spec_from_file_location("doubling", source)
        monkeypatch.setitem(sys.modules, "doubling", importlib.util.module_from_spec(specification))
        specification.loader.exec_module(sys.modules["doubling"])
        assert sys.modules["doubling"].double(21) == 42
        return " ".join(said)

    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 30])
def test_a_torn_cache_file_is_written_again(run, tmp_path, suffix, kept):
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:kept])
    assert "Compiling" in run()
    assert run() == ""


def test_a_cache_that_cannot_be_written_is_done_without(run, monkeypatch):
    def refuse(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(numba.core.caching.Cache, "save_overload", refuse)
    assert "NUMBA_CACHE_DIR" in run()


def test_a_numba_without_the_private_method_takes_the_public_route(run, monkeypatch):
    monkeypatch.delattr(numba.core.caching.Cache, "_load_overload")
    monkeypatch.setattr(numba.core.caching.Cache, "load_overload", lambda *arguments: None)
    assert "Compiling" in run()


def test_each_type_of_processor_has_its_own_files(run, tmp_path, monkeypatch):
    run()
    monkeypatch.setattr(jit, "_processor_type", lambda: "other")
    assert "Compiling" in run()
    assert len(list(tmp_path.rglob("*.nbi"))) == 2
