"""Auditing and tracing against a stored index: python benchmarks/tracing.py"""

import json
import shutil
import statistics
import time
from itertools import islice

from harness import SELFREP, WORK, corpus, duration, heading, lines, row, run, summaries
from timing import best_of

import selfrep_sa

RUNS = 5


def median_time(work, runs=21):
    work()
    return statistics.median(best_of(work, 1) for _ in range(runs))


def audit_against_score(files, index):
    """Whole processes, taking turns so that other load falls on both alike."""
    output = WORK / "tracing-report"
    commands = ("score", *files), ("audit", *files, "--train", index, "-o", output, "--force")
    times = [[], []]
    for _ in range(RUNS):
        for command, own in zip(commands, times, strict=True):
            start = time.perf_counter()
            run(SELFREP, *command)
            own.append(time.perf_counter() - start)
    score, audit = map(min, times)
    size = (output / "report.html").stat().st_size
    row("`selfrep score`, three files", duration(score), "")
    row(
        "`selfrep audit`, with its report",
        duration(audit),
        f"{audit / score:.1f}× score; {size / 1e6:.1f} MB",
    )


def phrases(index, text):
    """From the corpus itself, so that generated text will do: on news, the first is "of the"."""
    counts = {word: index.count(word) for word in dict.fromkeys(index.tokenizer.words(text))}
    common = sorted(counts, key=counts.get, reverse=True)[:12]
    pairs = [f"{a} {b}" for a in common for b in common]
    pair = max(pairs, key=index.count)
    for name, phrase in (
        (f'"{pair}"', pair),
        ("the 12 commonest words in a row", " ".join(common)),
        ("the commonest pair, 6 times", " ".join([pair] * 6)),
    ):
        traced = selfrep_sa.trace(phrase, index)
        seconds = median_time(lambda phrase=phrase: selfrep_sa.trace(phrase, index))
        row(f"warm trace of {name}", duration(seconds), f"{traced.verdict}, df {traced.documents:,}")


def whole_texts(index, unseen, seen):
    for name, text in (("unseen text", " ".join(unseen)), ("the corpus's own text", seen)):
        words = " ".join(text.split()[:10_000])
        seconds = median_time(lambda words=words: selfrep_sa.trace_text(words, index), RUNS)
        row(f"markup and sources of 10,000 words of {name}", duration(seconds), "")
    seconds = best_of(lambda: selfrep_sa.trace_texts(unseen[:1000], index), 3)
    row("markup and sources of 1,000 summaries", duration(seconds), "")


def main():
    source, stored = corpus(), WORK / "tracing.idx"
    shutil.rmtree(stored, ignore_errors=True)
    selfrep_sa.build_index(source, stored)
    index = selfrep_sa.Index.open(stored)
    names = ("bart", "pegasus", "reference")
    files = [summaries(f"xsum/{name}.txt", 11_334, 20, seed) for seed, name in enumerate(names, 1)]
    with source.open(encoding="utf-8") as records:
        seen = " ".join(json.loads(record)["text"] for record in islice(records, 50))
    heading("Job", "Time", "")
    audit_against_score(files, stored)
    phrases(index, seen)
    whole_texts(index, lines(files[0]), seen)


if __name__ == "__main__":
    main()
