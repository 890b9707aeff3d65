"""The suffix sort and the scores, against their peers: `python benchmarks/core.py`."""

import os
import sys
import tempfile
from collections import Counter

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
    main()
