"""What a faulty decoder leaves in its outputs: special tokens, marks of subwords, loops and filler lines."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from selfrep_sa.auditing.findings.baselines import Baseline
from selfrep_sa.auditing.findings.finding import Finding, Wording, why
from selfrep_sa.auditing.findings.samples import Sample
from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import even_slices, stream_map, thread_map
from selfrep_sa.corpus.input_warnings import DEBRIS_MARKS, filler_line
from selfrep_sa.index.index import Index
from selfrep_sa.repetition.examples import EXAMPLES, Example, excerpt
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.texts import Texts, decode
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import shortened

_LOOP, _FILLER = "loop", "filler"
_SAMPLED_FOR_FILLER = 1000

_MARKS = [re.compile(pattern.encode()) for pattern in DEBRIS_MARKS]
_LONGEST_UNIT = 32
_DOCUMENTS_PER_TASK = 1 << 12
_MIN_TURNS = 3
_MIN_LOOP_WORDS = 8
_LONGEST_SHOWN = 60


@dataclass(frozen=True)
class _Debris:
    """The first piece of one kind of debris in a document: its characters are `start:end`."""

    document: int
    start: int
    end: int


def debris_findings(
    collection: Collection, outputs: Sample, against: Sample | None, baseline: Baseline | None
) -> list[Finding]:
    """A finding for each kind of debris that three holders have, the commonest first, all with rank 0.

    A mark is excused where the output's own input has it, and a kind where the baseline has it half as often.
    """
    spread = np.arange(0, collection.documents, 1 + collection.documents // _SAMPLED_FOR_FILLER)
    oddity = filler_line(collection.take(spread).texts)
    filler, inputs = oddity.text if oddity else None, collection.inputs
    kinds = {}
    for kind, pieces in _find_debris(collection.words, filler).items():
        if inputs is not None and kind not in (_LOOP, _FILLER):
            pieces = [piece for piece in pieces if kind not in inputs[piece.document]]
        if len(pieces := _one_per_holder(pieces, outputs)) >= MIN_DOCUMENTS:
            kinds[kind] = pieces
    theirs = _find_debris(against.index, filler) if against and kinds else {}
    findings = []
    for kind, pieces in sorted(kinds.items(), key=lambda entry: -len(entry[1])):
        finding = _describe(collection, kind, pieces, outputs.holder_count)
        if against:
            in_baseline = len(_one_per_holder(theirs.get(kind, []), against))
            if 2 * in_baseline * outputs.holder_count >= len(pieces) * against.holder_count:
                continue
            finding = replace(finding, baseline_documents=in_baseline, baseline_out_of=against.holder_count)
        findings.append(replace(finding, why=why(finding, baseline if against else None)))
    return findings


def _describe(collection: Collection, kind: str, pieces: list[_Debris], out_of: int) -> Finding:
    index = collection.words
    records = index.records.numbers(np.array([piece.document for piece in pieces])).tolist()
    examples = tuple(
        Example(record, None, excerpt(index.text_of(piece.document), piece.start, piece.end), None)
        for piece, record in zip(pieces[:EXAMPLES], records, strict=False)
    )
    text, is_filler = examples[0].summary.match.strip(), kind == _FILLER
    phrase = shortened(text, _LONGEST_SHOWN) if kind == _LOOP else text
    tokens = tuple(WORDS.words(text)) if is_filler else ()
    return Finding(
        **vars(Wording(phrase, tokens, is_filler, is_filler, len(pieces), None)),
        out_of=out_of,
        baseline_out_of=None,
        rank=0,
        label=f"Loops, such as “{phrase}”" if kind == _LOOP else phrase,
        kind="filler" if is_filler else "debris",
        reasons=("filler",) if is_filler else ("debris",),
        why="",
        overuse=None,
        examples=examples,
        records=tuple(records),
    )


def _one_per_holder(pieces: list[_Debris], sample: Sample) -> list[_Debris]:
    firsts: dict[int, _Debris] = {}
    for piece in pieces:
        firsts.setdefault(int(sample.holders[piece.document]), piece)
    return [piece for holder, piece in firsts.items() if holder >= 0]


def _find_debris(index: Index, filler: str | None) -> dict[str, list[_Debris]]:
    """For each kind of debris that occurs, the documents that have it. A mark's kind is its text."""
    found: dict[str, list[_Debris]] = defaultdict(list)
    for shard, first in zip(index.shards, index.document_starts.tolist(), strict=False):
        done = first
        for documents, marks in stream_map(partial(_marks, filler), shard.text.batches()):
            for (kind, document), (start, end) in marks.items():
                found[kind].append(_Debris(done + document, start, end))
            done += documents
    for place, length in _loops(index):
        hit = index.hit_at(place, length)
        found[_LOOP].append(_Debris(int(index.documents_at(np.array([place]))[0]), hit.start, hit.end))
    return found


def _marks(filler: str | None, texts: Texts) -> tuple[int, dict[tuple[str, int], tuple[int, int]]]:
    """The number of texts; and for each kind and text that has it, the characters of its first piece."""
    data, spans = texts.data.tobytes(), {}
    for match in (match for pattern in _MARKS for match in pattern.finditer(data)):
        text = int(texts.offsets.searchsorted(match.start(), "right")) - 1
        mark = match[0].decode().strip()
        if (mark, text) not in spans and match.end() <= texts.offsets[text + 1]:
            start = len(decode(data[texts.offsets[text] : match.start()]))
            spans[mark, text] = start, start + len(mark)
    if filler:
        spans |= {(_FILLER, k): (0, len(text)) for k, text in enumerate(texts) if text.strip() == filler}
    return len(texts), spans


def _loops(index: Index) -> list[tuple[int, int]]:
    """The place and length of a loop in each document that has one. Rows of equal numbers are no loops."""
    loops = []
    for shard, start in zip(index.shards, index.place_starts.tolist(), strict=False):
        tokens = shard.tokens
        positions, lengths = np.zeros((2, len(tokens)), np.int64)
        parts = even_slices(len(tokens), _DOCUMENTS_PER_TASK)
        tasks = [(tokens.ids, tokens.offsets[p.start :], positions[p], lengths[p]) for p in parts]
        thread_map(lambda task: _find_loops(*task), tasks)
        for position, length in zip(
            positions[lengths > 0].tolist(), lengths[lengths > 0].tolist(), strict=True
        ):
            words = tokens.words.take(tokens.ids[position:][: min(length, _LONGEST_UNIT)].astype(np.int64))
            if not all(word.isdigit() for word in words):
                loops.append((start + position, length))
    return loops


@kernel
def _find_loops(ids: U32, offsets: I64, positions: Out[I64], lengths: Out[I64]) -> None:
    """Find each document's longest stretch that says one unit three times or more in a row.

    In such a stretch, a run of `needed` words equals the words one period later, so it is enough to try one
    position in every `needed`. Over all periods that is about two tries a word.
    """
    for document in range(len(lengths)):
        start, stop = offsets[document], offsets[document + 1] - 1
        for period in range(1, min(_LONGEST_UNIT, (stop - start) // _MIN_TURNS) + 1):
            needed = max(_MIN_TURNS * period, _MIN_LOOP_WORDS) - period
            at = start + needed - 1
            while at + period < stop:
                left = right = at
                while right + period < stop and ids[right] == ids[right + period]:
                    right += 1
                while right > at and left > start and ids[left - 1] == ids[left - 1 + period]:
                    left -= 1
                if right - left >= needed and right - left + period > lengths[document]:
                    positions[document], lengths[document] = left, right - left + period
                at = right + needed
