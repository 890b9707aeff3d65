"""Inputs of extreme shapes give right answers. Were anything quadratic, these would not end."""

import numpy as np
from corpora import zipf_texts

from selfrep_sa import Index, audit, build_index, repeats, score, trace


def test_one_document_of_100_megabytes(tmp_path):
    words = np.frombuffer(b"".join(f"longword{k:06}x ".encode() for k in range(100_000)), "S16")
    body = words[np.random.default_rng(0).integers(0, len(words), 6_300_000)].tobytes()
    (tmp_path / "one.txt").write_bytes(body + b"The very end.\n")
    assert build_index(tmp_path / "one.txt", tmp_path / "index").tokens == 6_300_003
    (hit,) = trace("the very end", tmp_path / "index").hits
    assert (hit.record, hit.start) == (1, len(body))


def test_a_million_one_word_documents(tmp_path):
    (tmp_path / "words.txt").write_text("".join(f"w{k % 1000}\n" for k in range(1_000_000)))
    (system,) = audit(tmp_path / "words.txt").systems
    assert (system.scores.documents, system.scores.score, system.families) == (1_000_000, 0, ())
    assert Index.of(tmp_path / "words.txt").df("w7") == 1000


def test_100_000_identical_summaries():
    summaries = ["A man has been arrested after a crash."] * 100_000
    (family,) = audit(summaries, train=summaries).systems[0].families
    assert (family.documents, family.trace.documents, family.amplification.ratio) == (100_000, 100_000, 1)


def test_a_query_of_10_000_words():
    (text,) = zipf_texts(1, 10_000)
    index, words = Index.of([text, "other"]), text.split()
    assert trace(text, index).verdict == "in-training"
    assert trace(" ".join([*words[:5000], "changed", *words[5001:]]), index).variants[0].edits == 1
    assert index.longest_matches(text).tolist() == list(range(10_000, 0, -1))


def test_two_documents_of_a_million_equal_tokens():
    documents = ["a " * 1_000_000] * 2
    (system,) = audit(documents, train=documents).systems
    assert (system.scores.score, system.families) == (1, ())


def test_long_duplicates_in_different_shards(tmp_path):
    (text,) = zipf_texts(1, 500_000)
    assert build_index([text] * 3, tmp_path / "index", shard_tokens=500_001).shards == 3
    assert repeats(tmp_path / "index").families == repeats([text] * 3).families != ()
    assert score(tmp_path / "index").mean_repetition == score([text] * 3).mean_repetition
