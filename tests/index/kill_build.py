"""Run `selfrep`, and die as by `kill -9` at the n-th rename: every stage of a build ends in one."""

import os
import signal
import sys
from pathlib import Path

from selfrep_sa.cli.main import main

left, rename = int(sys.argv.pop(1)), Path.replace


def rename_or_die(path, target):
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)
    return rename(path, target)


Path.replace = rename_or_die
main()
