import errno
import subprocess
import sys

import pytest

from selfrep_sa import InputError, build_index
from selfrep_sa.base.safe_output import sole_writer


@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_file_system_without_flock_still_has_one_writer(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    assert build_index(["one two three"], tmp_path / "index").documents == 1
    with sole_writer(tmp_path / "out"), pytest.raises(InputError, match="another run"):
        sole_writer(tmp_path / "out").__enter__()


def test_help_needs_no_fcntl():
    code = "import sys; sys.modules['fcntl'] = None; from selfrep_sa.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "audit" in done.stdout
