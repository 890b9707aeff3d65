"""The jobs of hard_cases.py, each timed in a process of its own: `hard_jobs.py JOB ARGUMENT...`.

They use only what every release has, so PYTHONPATH can choose the release.
"""

import json
import sys
from pathlib import Path

import numpy as np
from timing import best_of

import selfrep_sa as sr


def lines(path):
    return Path(path).read_text(encoding="utf-8").splitlines()


def status_bytes(name):
    return next(int(line.split()[1]) << 10 for line in lines("/proc/self/status") if line.startswith(name))


def sort(file, runs="3"):
    """Seconds, and the peak bytes a token, of which the tokens themselves are four."""
    sort_suffixes = sys.modules[type(sr.Index.of(["a"]).shards[0].order).__module__].sort_suffixes
    tokens = np.fromfile(file, np.uint32)
    alphabet = int(tokens.max()) + 1
    sort_suffixes(np.append(np.tile(tokens[:1000], 3), np.uint32(0)), alphabet)
    Path("/proc/self/clear_refs").write_text("5")
    before = status_bytes("VmRSS") - tokens.nbytes
    seconds = best_of(lambda: sort_suffixes(tokens, alphabet), 1)
    peak = (status_bytes("VmHWM") - before) / len(tokens)
    return min(
        [seconds] + [best_of(lambda: sort_suffixes(tokens, alphabet), 1) for _ in range(int(runs) - 1)]
    ), peak


def build(source, folder, shard_tokens):
    return sr.build_index(source, folder, shard_tokens=int(shard_tokens) or None, force=True).shards


def repeats(corpus, runs="3"):
    """The index is opened anew for each run. Start-up is left out by a first run on a little text."""
    sr.repeats([f"one two three four five {k}" for k in range(9)])
    return best_of(lambda: sr.repeats(corpus), int(runs))


def near_miss():
    index, phrase = sr.Index.of(["a " * 100_000]), "a " * 5000 + "b " + "a " * 4999
    sr.trace("a " * 20 + "b", index)
    return best_of(lambda: sr.trace(phrase, index), 1)


def first_words(phrases, count):
    return [" ".join(phrase.split()[:count]) for phrase in phrases]


QUERIES = {
    "count": lambda index, phrases: index.count(phrases),
    "count each": lambda index, phrases: list(map(index.count, phrases)),
    "trace_all": lambda index, phrases: sr.trace_all(first_words(phrases, 8), index),
    "locate": lambda index, phrases: index.locate(first_words(phrases, 3), limit=2),
    "next_tokens": lambda index, phrases: index.next_tokens(first_words(phrases, 4)),
    "trace_texts": lambda index, texts: sr.trace_texts(texts, index),
}


def query(name, folder, file, count):
    """Seconds for each of the first `count` lines of the file."""
    index, phrases = sr.Index.open(folder), lines(file)[: int(count)]
    return best_of(lambda: QUERIES[name](index, phrases), 3) / len(phrases)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
