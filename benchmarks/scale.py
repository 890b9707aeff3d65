"""A corpus larger than memory: `python benchmarks/scale.py [TOKENS]`. It needs 20 bytes of disk a token."""

import shutil
import sys
import tempfile
from pathlib import Path

from generated import texts, write_corpus
from harness import SELFREP, WORK, heading, row, watch

from selfrep_sa import info


def main(tokens):
    WORK.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(WORK).free < 22 * tokens:
        raise SystemExit(f"this needs {22 * tokens / 1e9:.0f} GB of free disk in {WORK}")
    heading("Job", "Time", "Peak anonymous memory", "Notes")

    def measure(job, *command, runs=1, notes=lambda seconds: ""):
        seconds, peak = min(watch(SELFREP, *command) for _ in range(runs))
        row(job, f"{seconds:.1f} s", f"{peak / 2**30:.2f} GiB", notes(seconds))

    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        source, index, outputs = (Path(scratch, name) for name in ("corpus.jsonl", "index", "summaries.txt"))

        def speed(seconds):
            built = info(index)
            rate = built.tokens / seconds / 1e6
            return f"{rate:.1f} M tokens a second; {built.shards} shards, {built.bytes / 1e9:.2f} GB"

        for size, runs in ((16_000_000, 3), (tokens, 1)):
            write_corpus(source, size)
            command = "index", source, "-o", index, "--memory", "8G", "--force"
            measure(f"index {size / 1e6:,.0f} M tokens, `--memory 8G`", *command, runs=runs, notes=speed)
        outputs.write_text("".join(text + "\n" for text in texts(11_490, 52)))
        command = "audit", outputs, "--train", index, "-o", Path(scratch, "report")
        measure("audit 11,490 summaries against it, warm", *command, runs=2)
        measure("its own families (`repeats`)", "repeats", index)
        command = "profile", index, "-o", Path(scratch, "profile"), "--memory", "8G"
        measure("`profile` of the index, `--memory 8G`", *command)
        command = "clean", index, "-o", Path(scratch, "plan"), "--memory", "8G"
        measure("a plan from the index (`clean`), `--memory 8G`", *command)


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 1_200_000_000)
