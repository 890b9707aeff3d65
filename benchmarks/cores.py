"""What a second core gains, for each command: `python benchmarks/cores.py [--runs N] [JOB...]`.

Start-up is left out by subtracting the time of the same command on a few records. It needs the public data.
"""

import argparse
import json
import os
import resource
import shutil
import time
from itertools import islice

import numpy as np
import pandas
from explain import write_pairs
from generated import texts
from harness import SELFREP, WORK, corpus, duration, heading, lines, row, run

FOLDER = WORK / "cores"
FEW_RECORDS = 100
JOBS = {
    "index": "index articles.jsonl -o out",
    "repeats": "repeats articles.jsonl",
    "repeats-csv": "repeats articles.csv",
    "repeats-json": "repeats articles.json",
    "repeats-stored": "repeats articles.index",
    "profile": "profile articles.jsonl -o out",
    "plan": "clean articles.jsonl -o out",
    "apply": "clean articles.jsonl --apply plan/plan.csv -o out",
    "audit": "audit outputs.jsonl --train pairs.jsonl -o out",
    "audit-pairs": "audit pairs.jsonl -o out",
    "audit-many": "audit many.txt --references references.txt -o out",
    "explain": "explain outputs.jsonl --train pairs.jsonl",
    "explain-json": "explain outputs.jsonl --train pairs.jsonl --json",
    "explain-pairs": "explain --train pairs.jsonl -o out",
}


def write_articles(path):
    """The corpus, and copies with other vowels, which have its statistics and none of its phrases."""
    records, vowels = [json.loads(line) for line in lines(corpus())], "aeiou"
    with path.open("w", encoding="utf-8") as file:
        for shift, count in enumerate((len(records), len(records), len(records) // 4)):
            others = vowels[shift:] + vowels[:shift]
            table = str.maketrans(vowels + vowels.upper(), others + others.upper())
            for record in records[:count]:
                changed = {"id": f"{record['id']}-{shift}", "text": record["text"].translate(table)}
                print(json.dumps(changed, ensure_ascii=False), file=file)


def prepare():
    """Write the files, and a second folder with the first few records of each."""
    large, small = FOLDER / "large", FOLDER / "small"
    if (small / "plan").exists():
        return large, small
    for folder in (large, small):
        folder.mkdir(parents=True, exist_ok=True)
    write_articles(large / "articles.jsonl")
    write_pairs(large / "pairs.jsonl", 90_000, seed=0)
    write_pairs(large / "outputs.jsonl", 10_000, seed=1)
    for seed, name in enumerate(("many.txt", "references.txt"), 1):
        (large / name).write_text("\n".join(texts(900_000, 24, seed)))
    for path in large.glob("*.*"):
        with path.open("rb") as file:
            (small / path.name).write_bytes(b"".join(islice(file, FEW_RECORDS)))
    for folder in (large, small):
        articles = pandas.DataFrame(map(json.loads, lines(folder / "articles.jsonl")))
        articles.to_csv(folder / "articles.csv", index=False)
        articles.to_json(folder / "articles.json", orient="records", force_ascii=False)
        run(SELFREP, "index", "articles.jsonl", "-o", "articles.index", cwd=folder)
        run(SELFREP, "clean", "articles.jsonl", "-o", "plan", cwd=folder)
    return large, small


def seconds(command, folder, cores):
    """The time that passes, and the processor time that is used."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    start, used = time.perf_counter(), processor_time()
    run("taskset", "-c", ",".join(map(str, cores)), SELFREP, *command.split(), cwd=folder)
    return time.perf_counter() - start, processor_time() - used


def processor_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    given = parser.parse_args()
    (large, small), cores = prepare(), sorted(os.sched_getaffinity(0))
    heading("selfrep ...", "Start-up", "The rest, on one core", "On two", "Gain", "Cores busy")
    for name in given.jobs or JOBS:
        cases = [(folder, cores[:count]) for folder in (small, large) for count in (1, 2)]
        # The cases take turns, so that other load falls on all alike.
        rounds = [[seconds(JOBS[name], *case) for case in cases] for _ in range(given.runs)]
        start_one, start_two, whole_one, whole_two = map(np.array, map(min, zip(*rounds, strict=True)))
        (one, _), (two, used) = whole_one - start_one, whole_two - start_two
        times = map(duration, (start_two[0], one, two))
        row(f"`{JOBS[name]}`", *times, f"{one / two:.2f}", f"{used / two:.2f}")


if __name__ == "__main__":
    main()
