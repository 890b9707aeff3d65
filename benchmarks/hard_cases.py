"""Copied text, many shards and large batches, side by side with an earlier release.

    python benchmarks/hard_cases.py [--against SRC] [SECTION...]

SRC is the `src` folder of a checkout of that release. Inputs and indexes are kept for later runs.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import numpy as np
from generated import texts
from harness import HERE, WORK, corpus, duration, heading, row, run, summaries, watch

from selfrep_sa import Index

FOLDER = WORK / "hard-cases"
SHARDS = 46


class Release:
    """Runs jobs with the installed package, or with the one in `source`."""

    def __init__(self, name, source=None):
        self.name, self.settings = name, {"PYTHONPATH": str(source)} if source else {}

    def job(self, *arguments, **settings):
        environment = os.environ | self.settings | settings
        return json.loads(run(sys.executable, HERE / "hard_jobs.py", *arguments, env=environment))

    def index(self, source, shard_tokens=0):
        folder = FOLDER / f"{source.stem}-{shard_tokens}-{self.name}.index"
        if not folder.exists():
            self.job("build", source, folder, shard_tokens)
        return folder


def kept(name, write):
    path = FOLDER / name
    if not path.exists():
        write(path)
    return path


def write_lines(lines):
    return lambda path: path.write_text("".join(line + "\n" for line in lines()), encoding="utf-8")


def compare(job, figures, show=duration):
    """A row with the earlier release's figure if there is one, ours, and their ratio."""
    row(job, *map(show, figures), *[f"{figures[0] / figures[-1]:.2f}×"] * (len(figures) > 1))


def with_changes(tokens, share):
    random = np.random.default_rng(0)
    return np.where(random.random(len(tokens)) < share, random.permutation(tokens), tokens)


SHAPES = {
    "the corpus": lambda tokens: tokens,
    "its last quarter a copy of the first": lambda t: np.resize(t[: 3 * len(t) // 4], len(t)),
    "one quarter four times": lambda t: np.resize(t[: len(t) // 4], len(t)),
    "the same, with 1% of tokens changed": lambda t: with_changes(np.resize(t[: len(t) // 4], len(t)), 0.01),
    "one text of 10,000 tokens, repeated": lambda t: np.resize(t[t > 0][:10_000], len(t)),
    "a a a ...": np.ones_like,
}


def corpus_tokens():
    file = kept("tokens.bin", lambda path: Index.of(corpus()).shards[0].tokens.ids.tofile(path))
    return np.fromfile(file, np.uint32)


def compare_sorts(name, releases, runs):
    seconds, peaks = zip(
        *(release.job("sort", FOLDER / "shape.bin", runs) for release in releases), strict=True
    )
    (FOLDER / "shape.bin").unlink()
    compare(f"suffix and LCP arrays: {name}", seconds)
    compare("peak bytes a token", peaks, "{:.1f}".format)


def sorting(releases):
    tokens = corpus_tokens()
    for name, shape in SHAPES.items():
        np.append(shape(tokens)[:-1], np.uint32(0)).tofile(FOLDER / "shape.bin")
        compare_sorts(name, releases, 5 if name == "the corpus" else 2)


def large_sorts(releases):
    """At ten times the size the steps for a token are the same, but more of them miss the cache."""
    tokens = corpus_tokens()
    for name, unit in (
        ("one quarter 40 times", tokens[: len(tokens) // 4]),
        ("a a a ...", np.ones(1, np.uint32)),
    ):
        np.append(np.resize(unit, 10 * len(tokens)), np.uint32(0)).tofile(FOLDER / "shape.bin")
        compare_sorts(f"{name}, ten times the size", releases, 1)


def own_phrases():
    """A file of 20,000 six-word phrases from the corpus."""

    def drawn():
        index = Index.of(corpus())
        places = np.random.default_rng(0).integers(0, index.tokens - 6, 21_000)
        places = places[index.documents_at(places) == index.documents_at(places + 6)][:20_000]
        return map(" ".join, index.phrases_at(places, np.full(len(places), 6)).spelled())

    return kept("six-words.txt", write_lines(drawn))


def shards(releases):
    whole, phrases = Index.open(releases[-1].index(corpus())), own_phrases()
    # Records are never split, so shards come out about a sixth smaller than their limit.
    sizes = 0, int(1.17 * whole.tokens / SHARDS)
    count = len(Index.open(releases[-1].index(corpus(), sizes[1])).shards)
    jobs = {
        "`repeats`": lambda release, index: release.job("repeats", index, 3),
        "a batch of 20,000 counts, each": lambda release, index: release.job(
            "query", "count", index, phrases, 20_000
        ),
        "one count": lambda release, index: release.job("query", "count each", index, phrases, 500),
    }
    for name, job in jobs.items():
        # The cases take turns, so that other load falls on all alike.
        rounds = [[[job(r, r.index(corpus(), size)) for r in releases] for size in sizes] for _ in range(3)]
        one, many = np.min(rounds, axis=0)
        compare(f"{name}, one shard", one)
        compare(f"{name}, {count} shards", many)
        compare("times one shard", many / one, "{:.1f}".format)


def batches(releases):
    """Ten times the queries are put to ten times the corpus."""
    queries = kept("summaries.txt", write_lines(lambda: texts(10_000, 50)))
    for size in (10_000, 100_000):
        pairs = lambda size=size: (  # noqa: E731
            json.dumps({"article": article, "summary": summary})
            for article, summary in zip(texts(size, 200, 3), texts(size, 50, 4), strict=True)
        )
        source = kept(f"pairs-{size}.jsonl", write_lines(pairs))
        for name, count in (
            ("trace_all", size // 10),
            ("locate", size // 10),
            ("next_tokens", size // 10),
            ("trace_texts", size // 100),
        ):
            seconds = [r.job("query", name, r.index(source), queries, count) for r in releases]
            compare(f"`{name}`, each of {count:,} against {size:,} generated pairs", seconds)


def traces(releases):
    unseen = summaries("xsum/bart.txt", 11_334, 19)
    for name, count, what in (
        ("trace_all", 10_000, "openings of summaries"),
        ("trace_texts", 1000, "summaries"),
    ):
        seconds = [r.job("query", name, r.index(corpus()), unseen, count) for r in releases]
        compare(f"`{name}`, each of {count:,} {what} against the corpus", seconds)
    seconds = [r.job("query", "trace_all", r.index(corpus()), own_phrases(), 10_000) for r in releases]
    compare("`trace_all`, each of 10,000 phrases of the corpus itself", seconds)


def extremes(releases):
    def near_copies():
        random, page = np.random.default_rng(0), [f"word{k}" for k in range(100)]
        for _ in range(10_000):
            changed = dict(
                zip(random.choice(100, 2, replace=False), random.integers(0, 10**6, 2), strict=True)
            )
            yield " ".join(f"x{changed[k]}" if k in changed else word for k, word in enumerate(page))

    command = sys.executable, "-m", "selfrep_sa", "repeats", kept("near-copies.txt", write_lines(near_copies))
    settings = ([f"{name}={value}" for name, value in r.settings.items()] for r in releases)
    peaks = [watch("env", *own, *command)[1] for own in settings]
    compare(
        "`selfrep repeats` on 10,000 near copies of a page: peak memory",
        peaks,
        lambda peak: f"{peak / 1e6:.0f} MB",
    )
    compare("a near miss of 10,000 words of `a a a ...`", [r.job("near_miss") for r in releases])


SECTIONS = {
    section.__name__: section for section in (sorting, large_sorts, shards, batches, traces, extremes)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="SRC")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    given = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    releases = [Release("earlier", given.against)] * bool(given.against) + [Release("now")]
    heading("Job", *(("Earlier", "Now", "Ratio") if given.against else ("Now",)))
    for name in given.sections or SECTIONS:
        SECTIONS[name](releases)


if __name__ == "__main__":
    main()
