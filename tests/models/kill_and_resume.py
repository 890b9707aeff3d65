"""Kill `generate` and `finetune` just before a change to their folder, resume, and compare the result.

Each run is a fork of this process, so torch is imported once. Prints how many kills each survived.
"""

import itertools
import json
import os
import signal
import sys
import traceback
from pathlib import Path

import torch

from selfrep_sa import Decoding, Training, finetune, generate

model, pairs, scratch = map(Path, sys.argv[1:])
torch.set_num_threads(1)
os.environ["TOKENIZERS_PARALLELISM"] = "false"


def was_killed(job, folder, fatal_change=None):
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    changes = itertools.count()

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changing = writes or event in ("os.rename", "os.remove", "shutil.rmtree")
        if changing and str(folder) in str(arguments[0]) and next(changes) == fatal_change:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    try:
        job(folder)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def survived_kills(name, job, result, every):
    job(scratch / name)  # In this process, so that its lazy imports are paid once.
    expected = (scratch / name / result).read_bytes()
    kills = 0
    while was_killed(job, folder := scratch / f"{name}-{kills}", kills * every):
        kills += 1
        assert not (folder / result).exists() or (folder / result).read_bytes() == expected
        assert not was_killed(job, folder)
        assert (folder / result).read_bytes() == expected
    return kills


def generating(folder):
    generate(model, pairs, folder / "out.jsonl", Decoding(batch_size=3, device="cpu"))


def finetuning(folder):
    finetune(model, pairs, folder / "m", Training(steps=5, batch_size=2, save_every=2, cpu=True))


jobs = [("generate", generating, "out.jsonl", 1), ("finetune", finetuning, "m/model.safetensors", 4)]
print(json.dumps({job[0]: survived_kills(*job) for job in jobs}))
