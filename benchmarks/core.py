"""The suffix sort and the scores, against their peers: `python benchmarks/core.py`."""

import json
import os
import sys
import tempfile
from collections import Counter

import numpy as np
from harness import (
    SELFREP,
    WORK,
    corpus,
    duration,
    heading,
    lines,
    peer,
    row,
    run,
    summaries,
    versus,
)
from timing import best_of

from selfrep_sa import Index, score
from selfrep_sa.index.sort.suffix_sort import sort_suffixes

SHAPES = {
    "the corpus": lambda tokens, size: tokens,
    "one text of 10,000 tokens, repeated": lambda tokens, size: np.resize(tokens[tokens > 0][:10_000], size),
    "a a a ...": lambda tokens, size: np.ones(size, np.uint32),
    "a quarter of the corpus, repeated": lambda tokens, size: np.resize(tokens[: len(tokens) // 4], size),
}


def status_bytes(name):
    return next(int(line.split()[1]) << 10 for line in lines("/proc/self/status") if line.startswith(name))


def sort_alone(shape, times):
    """In a process of its own, so that the peak is this sort's. The tokens themselves are counted."""
    tokens = np.fromfile(WORK / "tokens.bin", np.uint32)
    tokens = SHAPES[shape](tokens, len(tokens) * int(times))
    tokens[-1] = 0
    alphabet = int(tokens.max()) + 1
    sort_suffixes(np.array([1] * 200 + [0], np.uint32), 2)
    with open("/proc/self/clear_refs", "w") as file:  # noqa: PTH123
        file.write("5")
    before = status_bytes("VmRSS") - tokens.nbytes
    seconds = best_of(lambda: sort_suffixes(tokens, alphabet), 1)
    peak = status_bytes("VmHWM") - before
    if times == "1":
        seconds = best_of(lambda: sort_suffixes(tokens, alphabet), 3)
    print(json.dumps([seconds / len(tokens), peak / len(tokens)]))


def counter_score(texts):
    documents = [text.lower().split() for text in texts]
    ngrams = [set(zip(words, words[1:], words[2:], words[3:], strict=False)) for words in documents]
    counts = Counter(ngram for own in ngrams for ngram in own)
    return sum(any(counts[ngram] > 1 for ngram in own) for own in ngrams) / len(texts)


def main():
    from pydivsufsort import divsufsort, kasai

    tokens = Index.of(corpus()).shards[0].tokens
    ids, alphabet = tokens.ids, len(tokens.words)
    ids.tofile(WORK / "tokens.bin")
    heading("Job", "Peer", "Theirs", "Ours", "Ratio")
    job, ours = (
        f"suffix and LCP arrays of {len(ids) / 1e6:.1f} M tokens",
        best_of(lambda: sort_suffixes(ids, alphabet)),
    )
    versus(
        job,
        "tokengrams (no LCP)",
        peer("peers", "tokengrams_build", WORK / "tokens.bin", WORK / "table.bin", alphabet),
        ours,
    )
    versus(job, "pydivsufsort and kasai", best_of(lambda: kasai(ids, divsufsort(ids)), 2), ours)

    file = summaries("cnndm/reference.txt", 11_490, 52)
    texts = lines(file)
    job, ours = f"scores of {len(texts):,} summaries from a list", best_of(lambda: score(texts), 9)
    theirs, their_score = peer("diversity", "diversity_score", file)
    assert abs(their_score - score(texts, diversity=True).diversity) < 1e-9
    assert counter_score(texts) == score(texts).score
    versus(job, "diversity", theirs, ours)
    versus(job, "a Counter of 4-grams", best_of(lambda: counter_score(texts)), ours)

    heading(
        "Suffix and LCP arrays of", "ns a token", "Peak bytes a token", "At ten times the size: ns", "Bytes"
    )
    for shape in SHAPES:
        runs = [
            json.loads(run(sys.executable, __file__, shape, times))
            for times in (1, 10)[: 1 + (shape != "the corpus")]
        ]
        row(
            shape,
            *(f"{figure:.1f}" for seconds, peak in runs for figure in (seconds * 1e9, peak)),
            *[""] * (4 - 2 * len(runs)),
        )

    heading("Whole process", "Time")
    file = summaries("xsum/bart.txt", 11_334, 19)
    row('python -c "import numba"', duration(best_of(lambda: run(sys.executable, "-c", "import numba"))))
    row("selfrep score on 11,334 summaries", duration(best_of(lambda: run(SELFREP, "score", file))))
    row("selfrep --help", duration(best_of(lambda: run(SELFREP, "--help"))))
    with tempfile.TemporaryDirectory() as empty:
        cold = os.environ | {"NUMBA_CACHE_DIR": empty}
        for label in ("the first run, which compiles", "the second run"):
            row(
                f"selfrep demo, {label}",
                duration(best_of(lambda: run(SELFREP, "demo", cwd=empty, env=cold), 1)),
            )


if __name__ == "__main__":
    sort_alone(*sys.argv[1:]) if sys.argv[1:] else main()
