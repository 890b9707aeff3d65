"""The stored index against infini-gram and tokengrams: `python benchmarks/stored.py`."""

import json
import resource
import shutil

import numpy as np
from harness import (
    SELFREP,
    WORK,
    corpus,
    heading,
    lines,
    peer,
    peer_python,
    row,
    run,
    size_of,
    summaries,
    versus,
)
from timing import best_of

from selfrep_sa import Index


def infini_gram_build(source, folder, *settings):
    def build():
        shutil.rmtree(folder, ignore_errors=True)
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        places = "--data_dir", source.parent, "--save_dir", folder
        run(
            peer_python("peers"),
            "-m",
            "infini_gram.indexing",
            *places,
            "--mem",
            12,
            "--ulimit",
            files,
            *settings,
        )

    return best_of(build, 1)


def build(source, folder):
    shutil.rmtree(folder, ignore_errors=True)
    run(SELFREP, "index", source, "-o", folder)


def main():
    source, folder, theirs = corpus(), WORK / "index", WORK / "infini-gram"
    heading("Job", "Peer", "Theirs", "Ours", "Ratio")
    job, ours = "JSONL to finished index, whole process", best_of(lambda: build(source, folder))
    versus(job, "infini-gram, bytes", infini_gram_build(source, theirs, "--token_dtype", "u8"), ours)
    versus(job, "infini-gram, gpt2", infini_gram_build(source, theirs, "--tokenizer", "gpt2"), ours)

    index = Index.open(folder)
    (shard,) = index.shards
    ids = shard.tokens.ids
    places = np.random.default_rng(0).integers(0, len(ids) - 6, 25_000)
    places = places[ids[places[:, None] + np.arange(6)].all(axis=1)][:20_000]
    lengths = np.full(len(places), 6)
    phrases = index.phrases_at(places, lengths)
    ids.tofile(WORK / "tokens.bin")
    (WORK / "queries.json").write_text(json.dumps(ids[places[:, None] + np.arange(6)].tolist()))
    files = WORK / "tokens.bin", WORK / "table.bin"
    seconds, counts = peer(
        "peers", "tokengrams_count", *files, len(shard.tokens.words), WORK / "queries.json"
    )
    assert index.count(phrases).tolist() == counts
    job = "counting 20,000 six-token phrases from the same ids, each"
    versus(job, "tokengrams", seconds / len(places), best_of(lambda: index.count(phrases)) / len(places))

    strings = index.texts_at(places[:2000], lengths[:2000])
    texts = lines(summaries("xsum/bart.txt", 11_334, 19))[:1000]
    (WORK / "queries.json").write_text(json.dumps([[" " + string for string in strings], texts]))
    one, matches = peer("peers", "infini_gram_queries", theirs, WORK / "queries.json")
    ours = best_of(lambda: list(map(index.count, strings))) / len(strings)
    versus("counting one phrase (ours from a string, theirs from ids)", "infini-gram, gpt2", one, ours)
    ours = best_of(lambda: index.longest_matches(texts))
    versus("longest match at each position of 1,000 summaries", "infini-gram, gpt2", matches, ours)

    heading("Size", "Peer", "Theirs", "Ours")
    without_text = (size_of(folder) - shard.text.blocks.data.nbytes) / index.tokens
    their_bytes = sum(file.stat().st_size for file in files) / index.tokens
    row(
        "bytes a token, stored text aside", "tokengrams (no LCP)", f"{their_bytes:.2f}", f"{without_text:.2f}"
    )
    row(
        "with the text",
        "infini-gram, gpt2",
        f"{size_of(theirs) / 1e6:.1f} MB",
        f"{size_of(folder) / 1e6:.1f} MB",
    )


if __name__ == "__main__":
    main()
