"""Sentences that recur: word for word, or around a slot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from selfrep_sa.base import mapped_arrays as mapping
from selfrep_sa.base.arrays import I64, Bool, budget_slices, distinct, groups_of, is_among, offsets_of
from selfrep_sa.cleanup.find.dataset import TEST
from selfrep_sa.cleanup.find.sentences import Sentences, split_sentences
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.find.words import Words
from selfrep_sa.cleanup.policy.cues import has_cue
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.interning import intern
from selfrep_sa.text.texts import BATCH_BYTES, Texts, decode

MIN_DOCUMENTS = 5
MANY_DOCUMENTS = 10
SLOT = "{…}"

_MAX_SLOT_WORDS = 24
_MAX_WORDS = 1000
_VARIED_FROM_WORDS = 12
_VARIANT_SIMILARITY = 0.85
_VARIANTS_TRIED = 2000


@dataclass(frozen=True)
class Wording:
    """One spelling of a sentence. `pattern` has `SLOT` for each slot; `fillers` are the slots' bytes."""

    text: str
    words: tuple[str, ...]
    pattern: tuple[str, ...]
    fillers: tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class Recurring:
    rows: I64
    """Its sentences in the survey."""
    text: str
    wording: Wording
    """The commonest."""
    templated: bool
    cued: bool

    @property
    def fixed_words(self) -> int:
        words = self.wording.pattern if self.templated else self.wording.words
        return len(words) - words.count(SLOT)


def find_recurring(survey: Survey, counted: Bool) -> list[Recurring]:
    """Those in at least `MIN_DOCUMENTS` of the `counted` documents. Hashes gather them; words decide."""
    sentences = survey.sentences
    exact, shaped = (_frequent(sentences, key, counted) for key in ("exact", "shape"))
    rows = distinct(rows_with(sentences, "exact", exact), rows_with(sentences, "shape", shaped))
    rows = rows[survey.dataset.source[sentences["document"][rows]] != TEST]
    found = sentences[rows]
    plain = is_among(found["exact"], exact) & (found["words"] <= _MAX_WORDS)
    slotted = is_among(found["shape"], shaped) & _is_template(found)
    # A wording common enough to stand alone gets a row of its own.
    slotted &= ~is_among(found["exact"], _frequent(found[plain], "exact", counted, MANY_DOCUMENTS))
    rows, slotted = rows[plain | slotted], slotted[plain | slotted]
    spellings, spelled = wordings(survey, rows)
    numbers: dict[tuple[str, ...], int] = {}
    keys = [[numbers.setdefault(key, len(numbers)) for key in (w.words, w.pattern)] for w in spellings]
    group = np.array(keys, np.int64).reshape(-1, 2)[spelled, slotted.astype(np.int64)]
    recurring = [_recurring_of(rows[members], spellings, spelled[members]) for _, members in groups_of(group)]
    return _with_variants(survey, recurring)


def _recurring_of(rows: I64, spellings: list[Wording], spelled: I64) -> Recurring:
    used = [spellings[number] for number, _ in Counter(spelled.tolist()).most_common()]
    usual = used[0]
    templated = any(wording.words != usual.words for wording in used)
    text = _with_slots(usual, used[:50]) if templated else usual.text
    # One word and a slot is a label before a short sentence, which must stay.
    lone_word = templated and len({*usual.pattern} - {SLOT}) < 2
    return Recurring(
        rows, text, usual, templated, has_cue(" ".join(usual.words), usual.text) and not lone_word
    )


def wordings(survey: Survey, rows: I64) -> tuple[list[Wording], I64]:
    """The distinct spellings of these sentences, and which each has."""
    starts, ends = survey.sentences["start"][rows], survey.sentences["end"][rows]
    numbers: dict[str, int] = {}
    spelled = np.empty(len(rows), np.int64)
    for part in budget_slices(offsets_of(ends - starts), BATCH_BYTES):
        texts, ids = intern(Texts(*gather_spans(survey.dataset.texts.data, starts[part], ends[part])))
        new = [numbers.setdefault(text, len(numbers)) for text in texts.slice(1, len(texts))]
        spelled[part] = np.array(new)[ids - 1]
    return list(_parsed(list(numbers))), spelled


def rows_with(sentences: Sentences, key: str, values: I64) -> I64:
    """The sentences whose `key` is one of the sorted `values`."""
    return np.concatenate(
        [start + np.flatnonzero(_among(chunk[key], values)) for start, chunk in mapping.chunks(sentences)]
    )


def _among(keys: I64, values: I64) -> Bool:
    """`is_among`, after a table of the hashes' top bits has ruled out most."""
    table = np.zeros(1 << 22, bool)
    table[values >> 42] = True
    found = table[keys >> 42]
    found[found] = is_among(keys[found], values)
    return found


def _is_template(sentences: Sentences) -> Bool:
    slot_words = sentences["words"] - sentences["fixed"]
    return (sentences["fixed"] >= 2) & (slot_words > 0) & (slot_words <= _MAX_SLOT_WORDS)


def _frequent(sentences: Sentences, key: str, counted: Bool, least: int = MIN_DOCUMENTS) -> I64:
    """The hashes that so many counted documents have; a share of the hashes at a time, if there are many."""
    shares = len(sentences) // (8 * mapping.CHUNK_ROWS) + 1
    frequent = []
    for share in range(shares):
        keys, documents = [], []
        for _, chunk in mapping.chunks(sentences):
            wanted = counted[chunk["document"]] & (_is_template(chunk) if key == "shape" else True)
            wanted &= (chunk[key] >> 32) % shares == share
            keys.append(chunk[key][wanted])
            documents.append(chunk["document"][wanted])
        hashes = np.concatenate(keys)
        ordered = np.sort(hashes)
        often = _among(hashes, distinct(ordered[least - 1 :][ordered[least - 1 :] == ordered[: 1 - least]]))
        shared, counts = _distinct_counts(hashes[often], np.concatenate(documents)[often])
        frequent.append(shared[counts >= least])
    return distinct(*frequent)


def _distinct_counts(keys: I64, values: I64) -> tuple[I64, I64]:
    """Each distinct key, and how many distinct values go with it."""
    order = np.lexsort((values, keys))
    keys, values = keys[order], values[order]
    new = np.ones(len(keys), bool)
    new[1:] = (keys[1:] != keys[:-1]) | (values[1:] != values[:-1])
    return np.unique(keys[new], return_counts=True)


def _parsed(spellings: list[str]) -> Iterator[Wording]:
    texts = Texts.of(spellings)
    for part in budget_slices(texts.offsets, BATCH_BYTES):
        words = Words.of(texts.slice(part.start, part.stop))
        folded = [words.folded[word] for word in words.ids.tolist()]
        slots, edges, before = split_sentences(words)[1].tolist(), words.edges.tolist(), words.before.tolist()
        for number, offset in enumerate(words.texts.offsets[:-1].tolist()):
            pattern: list[str] = []
            fillers = []
            for in_slot, run in groupby(range(before[number], before[number + 1]), slots.__getitem__):
                tokens = list(run)
                pattern += [SLOT] if in_slot else folded[tokens[0] : tokens[-1] + 1]
                fillers += [(edges[2 * tokens[0]] - offset, edges[2 * tokens[-1] + 1] - offset)] * in_slot
            spelled = tuple(folded[before[number] : before[number + 1]])
            yield Wording(spellings[part.start + number], spelled, tuple(pattern), tuple(fillers))


def _with_slots(usual: Wording, used: list[Wording]) -> str:
    """The usual text, with `SLOT` where the others differ."""
    data, *others = (Texts.of([wording.text]).data.tobytes() for wording in [usual, *used])
    for place, (start, end) in reversed(list(enumerate(usual.fillers))):
        fillings = {
            text[slice(*wording.fillers[place])].lower() for text, wording in zip(others, used, strict=True)
        }
        if len(fillings) > 1:
            data = data[:start] + SLOT.encode() + data[end:]
    return decode(data)


def _with_variants(survey: Survey, recurring: list[Recurring]) -> list[Recurring]:
    """Add to each long template the stray sentences that start or end like it and differ by a word or two."""
    sentences = survey.sentences
    hosts = [
        n for n, r in enumerate(recurring) if r.templated and r.cued and r.fixed_words >= _VARIED_FROM_WORDS
    ]
    if not hosts:
        return recurring
    taken = distinct(*(r.rows for r in recurring))
    models = sentences[np.concatenate([recurring[number].rows for number in hosts])]
    strays = distinct(*(rows_with(sentences, key, distinct(models[key])) for key in ("head", "tail")))
    strays = strays[(survey.dataset.source[sentences["document"][strays]] != TEST) & ~is_among(strays, taken)]
    found, free = sentences[strays], np.ones(len(strays), bool)
    for number in hosts:
        host = recurring[number]
        own = sentences[host.rows]
        alike = free & (np.isin(found["head"], own["head"]) | np.isin(found["tail"], own["tail"]))
        near = np.flatnonzero(alike & (abs(found["fixed"] - host.fixed_words) <= 3))[:_VARIANTS_TRIED]
        spellings, spelled = wordings(survey, strays[near])
        ratios = [SequenceMatcher(None, host.wording.pattern, w.pattern, False).ratio() for w in spellings]
        near = near[np.array(ratios)[spelled] >= _VARIANT_SIMILARITY]
        free[near] = False
        recurring[number] = Recurring(distinct(host.rows, strays[near]), host.text, host.wording, True, True)
    return recurring
