import os
import subprocess
import sys

KERNELS = """
from selfrep_sa.base.jit import kernel

@kernel
def double(number: int) -> int:
    return 2 * number

@kernel
def triple(number: int) -> int:
    return 3 * number
"""
PROGRAM = """
import pathlib, time, psutil, multiples
from selfrep_sa.cli.compiling_ahead import compiling_ahead

with compiling_ahead():
    multiples.double(1)
    print(len(psutil.Process().children()))
    while not any(pathlib.Path("cache").rglob("*triple*.nbc")):
        time.sleep(0.05)
print(multiples.triple(2), len(psutil.Process().children()))
"""


def test_another_process_compiles_the_kernels_that_come_later_but_only_once(tmp_path):
    (tmp_path / "multiples.py").write_text(KERNELS)
    settings = {
        "PYTHONPATH": str(tmp_path),
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "SELFREP_THREADS": "2",
    }

    def run():
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, timeout=120).split()

    assert run() == [b"1", b"6", b"0"]
    assert run() == [b"0", b"6", b"0"]
