"""The test of `unsupported`: in most outputs that have a span, the input lacks most of its information."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.auditing.findings.samples import Sample
from selfrep_sa.auditing.findings.significance import discoveries, log_tails
from selfrep_sa.auditing.findings.span_counts import SpanCounts
from selfrep_sa.base.arrays import F64, I64, Bool, budget_slices, distinct, offsets_of
from selfrep_sa.base.threads import cached_property, thread_map
from selfrep_sa.explaining.marking.word_kinds import Kind, word_kinds
from selfrep_sa.explaining.support import OPEN_ENDED_BELOW, WordSupport, word_support
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.repetition.slots import first_in_each_holder
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.tokens import Tokens

# Answers echo their prompts and the earlier turns, without drawing on them as a summary does.
_LEAST_SHARE_BY_LAYOUT = {"instruction": 0.5, "chat": 0.6, "preference": 0.6}
_MIN_MISSING_NATS = 3
_INFORMATIVE_NATS = 1.0
_LONGEST_RUN = 12
_RUNS_SAMPLED = 1 << 18
_BEFORE_A_SENTENCE = re.compile(r"(^|[.!?:\n])\W*$")
_SPELLINGS_READ = 7
_PLACES_AT_A_TIME = 1 << 18


@dataclass(frozen=True, eq=False)
class Support:
    """For each place of the outputs: its word's information in nats, and whether its own input lacks it.

    Attributes:
        in_no_input: For each place, whether every input lacks the word.
        open_ended: Whether the outputs take so little from their inputs that the test means nothing.
    """

    nats: F64
    missing: Bool
    in_no_input: Bool
    open_ended: bool

    @classmethod
    def of(cls, collection: Collection) -> Support:
        """Look up each word of a collection that has inputs."""
        assert collection.inputs is not None
        index, parts, shares = collection.words, [], []
        for shard, start in zip(index.shards, index.document_starts, strict=False):
            tokens = shard.tokens
            found = word_support(tokens, collection.inputs.slice(start, start + len(tokens)))
            idf = found.idf * (word_kinds(tokens.words) != Kind.FUNCTION)
            if _lack_function_words(tokens, found):
                # A table has no "is" or "located", so only the words that come from it can be missed.
                idf *= 2 * np.bincount(tokens.ids, found.supported, len(idf)) > np.bincount(
                    tokens.ids, None, len(idf)
                )
            parts.append((idf[tokens.ids], ~found.supported, (found.input_counts == 0)[tokens.ids]))
            shares.append(found.supported_share(tokens))
        nats, missing, in_no_input = map(np.concatenate, zip(*parts, strict=True))
        least = _LEAST_SHARE_BY_LAYOUT.get(collection.read.layout, OPEN_ENDED_BELOW)
        return cls(nats, missing, in_no_input, bool(np.mean(shares) < least))

    @cached_property
    def sums(self) -> F64:
        """Running totals by place: of nats, missing nats, informative words and missing informative words."""
        informative = self.nats >= _INFORMATIVE_NATS
        sums = np.zeros((4, len(self.nats) + 1))
        values = self.nats, self.nats * self.missing, informative, informative & self.missing
        thread_map(lambda row: np.cumsum(values[row], out=sums[row, 1:]), range(len(values)))
        return sums

    def lacking(self, places: I64, lengths: I64 | int) -> Bool:
        """Whether the input lacks at least half of each span's information, and at least 3 nats of it."""
        total, missing = self.sums[:2, places + lengths] - self.sums[:2, places]
        return (2 * missing >= total - 1e-6) & (missing >= _MIN_MISSING_NATS)

    def chance_table(self) -> F64:
        """Entry `[n, k]` is how often the inputs lack `k` or more of `n` informative words in a row.

        It is never under a half for one missing word: rare words are often reworded, and "most" is the claim.
        """
        missed = offsets_of(self.missing[self.nats >= _INFORMATIVE_NATS][:_RUNS_SAMPLED].view(np.uint8))
        table = np.ones((_LONGEST_RUN + 1, _LONGEST_RUN + 1))
        for n in range(1, _LONGEST_RUN + 1):
            counts = np.bincount(missed[n:] - missed[:-n], minlength=_LONGEST_RUN + 1)
            table[n] = (counts[::-1].cumsum()[::-1] + 0.5) / (counts.sum() + 1)
        table[:, :2] = 0.5
        return np.minimum(table, 0.5)


def unsupported_weights(outputs: Sample, counts: SpanCounts, support: Support) -> F64:
    """For each span, 0 unless it is unsupported; and then more, the more its holders' inputs lack."""
    rows = np.flatnonzero((counts.first >= MIN_DOCUMENTS) & ~counts.stutters)
    parts = budget_slices(offsets_of(counts.occurrences[rows]), _PLACES_AT_A_TIME)
    support.sums  # noqa: B018 (made once, before the threads ask for it)
    measured = thread_map(partial(_measure, outputs, counts, support), [rows[part] for part in parts])
    lacking, nats, words, missing_words = np.concatenate([np.empty((4, 0)), *measured], axis=1)
    holders, lacking = counts.first[rows], lacking.astype(np.int64)
    scale = _LONGEST_RUN / np.maximum(words, _LONGEST_RUN)
    run, missed = (np.floor(count * scale + 0.25).astype(np.int64) for count in (words, missing_words))
    chances = support.chance_table()[run, missed]
    found = discoveries(log_tails(lacking, holders, chances), holders * np.log(chances))
    found &= (lacking >= MIN_DOCUMENTS) & (2 * lacking > holders)
    lone = np.flatnonzero(found & (missed < 2))
    found[lone] = _miss_more_than_wording(outputs, counts, support, rows[lone])
    weights = np.zeros(len(counts.first))
    weights[rows] = found * (lacking - 2) * nats
    return weights


def _measure(outputs: Sample, counts: SpanCounts, support: Support, rows: I64) -> F64:
    """For each span: its lacking holders, and their mean missing nats, informative and missing words."""
    phrases = counts.phrases.take(rows)
    found = outputs.occurrences(phrases, counts.opens[rows], counts.closes[rows])
    lengths = phrases.lengths[found.spans]
    lacking = support.lacking(found.places, lengths)
    spans, places = found.spans[lacking], found.places[lacking]
    amounts = support.sums[1:, places + lengths[lacking]] - support.sums[1:, places]
    occurrences = np.maximum(np.bincount(spans, minlength=len(rows)), 1)
    means = [np.bincount(spans, amount, len(rows)) / occurrences for amount in amounts]
    return np.stack([found.count_holders(lacking), *means])


def _miss_more_than_wording(outputs: Sample, counts: SpanCounts, support: Support, rows: I64) -> Bool:
    """One missing word, such as "allegedly", is as a rule a rewording.

    It counts if it is a name or a number, if no input and no baseline has it, or if the text has no
    capitals to tell by.
    """
    found = outputs.occurrences(counts.phrases.take(rows), counts.opens[rows], counts.closes[rows])
    samples = []
    for span, length in enumerate(counts.phrases.lengths[rows].tolist()):
        places = found.places[found.of(span)]
        places = first_in_each_holder(outputs.index, places[support.lacking(places, length)], outputs.holders)
        words = places[:_SPELLINGS_READ, None] + np.arange(length)
        missed = (support.nats[words] * support.missing[words]).argmax(axis=1)
        samples.append(words[np.arange(len(words)), missed])
    places = np.concatenate([np.empty(0, np.int64), *samples])
    index = outputs.index
    parts = [hit.parts for hit in index.hits_at(places, np.ones(len(places), np.int64))]
    named = [
        word[0].isdigit() or (word != word.lower() and not _BEFORE_A_SENTENCE.search(before))
        for before, word, _ in parts
    ]
    some_text = "".join(index.text_of(document) for document in outputs.documents[:20].tolist())
    sizes = np.array([len(sample) for sample in samples], np.int64)
    unheard_of = support.in_no_input[places] & np.repeat(
        (counts.second[rows] == 0) & (counts.phrases.lengths[rows] == 1), sizes
    )
    telling = np.array(named, bool) | unheard_of
    telling |= some_text == some_text.lower()
    votes = np.split(telling, np.cumsum(sizes))[:-1]
    return np.array([vote.mean() > 0.5 for vote in votes], bool)


def _lack_function_words(outputs: Tokens, support: WordSupport) -> bool:
    """Whether the inputs are no prose: they lack words that most outputs use, and in varied company."""
    ids = outputs.ids[:_RUNS_SAMPLED].astype(np.int64)
    pairs = distinct(ids[:-1] << 32 | ids[1:])
    before, after, uses = (
        np.bincount(w, minlength=len(outputs.words)) for w in (pairs & 0xFFFFFFFF, pairs >> 32, ids)
    )
    grammatical = (np.minimum(before, after) > 1) & (2 * uses >= uses[0])
    return int(np.count_nonzero((grammatical & (100 * support.input_counts < support.inputs))[1:])) > 1
