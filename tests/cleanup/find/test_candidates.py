"""The scans and kernels behind the candidates, against brute force."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from stories import stories

from selfrep_sa import apply_cleanup, plan_cleanup
from selfrep_sa.cleanup.find import passages
from selfrep_sa.cleanup.find.repeats import MIN_HOLDERS, MIN_TOKENS, find_repeats
from selfrep_sa.cleanup.find.split_batch import SplitBatch
from selfrep_sa.cleanup.find.survey import survey
from selfrep_sa.cleanup.find.training_data import TrainingData, read_spans
from selfrep_sa.cleanup.proposals import CUT
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.index.index import Index
from selfrep_sa.text.tokenizers.rules import WORDS

few = settings(max_examples=15)
pieces = st.sampled_from(["a b c d e!", "a b!", "b a a!", "c d e a b c!", "a!", "e e e e e e!"])
corpora = st.lists(st.lists(pieces, min_size=1, max_size=6).map(" ".join), min_size=5, max_size=14)
shard_sizes = st.sampled_from([60, 10_000])


def indexed(texts, shard_tokens=10_000):
    batches = ((0, fields) for fields in open_sources(texts)[0].batches())
    return TrainingData.of(Index.of_batches("texts", batches, WORDS, shard_tokens), None)


def holders_of(data, texts, words):
    joined = [f" {' '.join(WORDS.words(text))} " for text in texts]
    return len({data.holders[n] for n, text in enumerate(joined) if f" {' '.join(words)} " in text})


def whole_batch(texts):
    data = indexed(texts)
    return SplitBatch.of(data.index, np.arange(len(texts)), data.records.document_places[:-1])


@few
@given(corpora, shard_sizes)
def test_the_longest_repeats_equal_brute_force(texts, shard_tokens):
    data, expected = indexed(texts, shard_tokens), []
    for text, place in zip(texts, data.records.document_places.tolist(), strict=False):
        words, reached = WORDS.words(text), 0
        for start in range(len(words)):
            ends = range(max(start + MIN_TOKENS, reached + 1), len(words) + 1)
            if ends := [end for end in ends if holders_of(data, texts, words[start:end]) >= MIN_HOLDERS]:
                expected.append((place + start, ends[-1] - start))
                reached = ends[-1]
    assert list(zip(*find_repeats(data).between(0, 1 << 30), strict=True)) == expected


@few
@given(corpora, shard_sizes)
def test_every_long_sentence_with_enough_holders_is_a_candidate(texts, shard_tokens):
    data, none = indexed(texts, shard_tokens), np.zeros(0, np.int64)
    found = survey(data, find_repeats(data), none.reshape(2, 0), none, np.zeros(0, CUT)).sentences
    spelled = read_spans(data.index, found, 100)
    assert set(zip(found["document"].tolist(), found["start"].tolist(), spelled, strict=True)) >= {
        (number, match.start(), match[0])
        for number, text in enumerate(texts)
        for match in re.finditer(r"\w[^!]*!", text)
        if len(words := WORDS.words(match[0])) >= MIN_TOKENS and holders_of(data, texts, words) >= MIN_HOLDERS
    }
    assert (
        len({*zip(spelled, found["exact"].tolist(), strict=True)})
        == len({*spelled})
        == len({*found["exact"]})
    )


@few
@given(corpora, shard_sizes)
def test_copied_words_equal_brute_force(texts, shard_tokens):
    data, length, seen, expected = indexed(texts, shard_tokens), 6, set(), set()
    for text, place in zip(texts, data.records.document_places.tolist(), strict=False):
        words = WORDS.words(text)
        for start in range(len(words) - length + 1):
            if (ngram := tuple(words[start : start + length])) in seen:
                expected |= {*range(place + start, place + start + length)}
            seen.add(ngram)
    places, lengths, _ = passages.later_copies(data, "text", length).tolist()
    assert {
        at for place, size in zip(places, lengths, strict=True) for at in range(place, place + size)
    } == expected


def test_passages_are_cut_to_their_first_copy_only_on_request():
    (passage,) = stories(1, sentences=7, seed=4)
    texts = stories(3, lambda _: passage, 3, sentences=12)
    assert plan_cleanup(texts).rows == ()
    cleaned = apply_cleanup(texts, plan_cleanup(texts, cut="passage")).records
    assert cleaned == [texts[0], *stories(3, at=3, sentences=12)[1:]]


def test_a_target_that_quotes_its_input_is_no_copy():
    records = [
        {"article": f"{text} More.", "summary": f"Here: {text} End."} for text in stories(2, sentences=8)
    ]
    assert plan_cleanup(records, cut="passage").rows == ()


@few
@given(st.lists(st.text('a (*`<)"“”', min_size=1).map("x{}x".format), min_size=1, max_size=5))
def test_unpaired_markup_equals_counting(texts):
    batch = whole_batch(texts)
    patterns = "[()]", '["“”]', r"\*+", "`+", "<"
    assert batch.markup(batch.texts.offsets[:-1], batch.texts.offsets[1:]).tolist() == [
        sum(len(re.findall(pattern, text)) % 2 << bit for bit, pattern in enumerate(patterns))
        for text in texts
    ]


@few
@given(st.lists(st.lists(st.sampled_from(["word", " word ", "", "  indented", "a = b", "```"]), max_size=9)))
def test_lines_of_code_equal_the_rule(documents):
    documents = [["first", *lines] for lines in [[], *documents]]
    batch, expected = whole_batch(["\n".join(lines) for lines in documents]), []
    for lines in ([line for line in lines if line] for lines in documents):
        code = sum(line.strip() not in ("first", "word") for line in lines)
        program = code >= 2 and code >= 0.3 * len(lines)
        for number, line in enumerate(lines):
            expected.append((line.strip(), program or line == "```" or lines[:number].count("```") % 2 == 1))
    found = zip(batch.lines.starts, batch.lines.ends, batch.lines.in_code, strict=True)
    assert [(batch.texts.data[a:b].tobytes().decode(), code) for a, b, code in found] == expected
