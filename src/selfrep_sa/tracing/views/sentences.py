"""Traces in plain words, the same in the terminal, in a page and in a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from selfrep_sa.index.query.hits import Hit
from selfrep_sa.tracing.amplification import Amplification
from selfrep_sa.tracing.evidence import Count
from selfrep_sa.tracing.near_variants import edits_allowed
from selfrep_sa.tracing.trace_phrases import Trace, Verdict
from selfrep_sa.tracing.trace_texts import SharedSpan, Span, TextTrace
from selfrep_sa.tracing.usage import Usage
from selfrep_sa.views.wording import clipped, counted, percent, shortened

VERDICTS: dict[Verdict, str] = {
    "in-training": "the training data has it word for word",
    "near-variant": "the training data has it but for a word or two",
    "stitched": "the training data has it only in overlapping pieces",
    "not-found": "the corpora given have neither it, a near variant nor all its pieces",
    "not-traced": "not in the training data word for word, and not examined further",
}
VERDICT_COLOURS: dict[Verdict, str] = {
    "in-training": "red",
    "near-variant": "amber",
    "stitched": "violet",
    "not-found": "blue",
    "not-traced": "grey",
}

ROLE_NOUNS = {"input": "input", "target": "target", "text": "document"}
_LONGEST_NAME = 120
_LONGEST_VALUE = 40
_METADATA_SHOWN = 4
_SHORTEST_CUT_CONTEXT = 50


def usage_sentence(usage: Usage, subject: str = "It") -> str:
    own = usage.in_own_input
    support = f", and in {'none' if own == 0 else f'{own:,}'} of their inputs" if own is not None else ""
    return (
        f"{subject} is in {usage.documents:,} of {usage.out_of:,} outputs{support * bool(usage.documents)}."
    )


def origin_sentence(trace: Trace) -> str:
    if trace.verdict == "in-training":
        return f"The training data has it word for word, in {held_by(trace.counts)}."
    if trace.verdict == "near-variant":
        variant = trace.variants[0]
        return (
            f"The training data has it but for {'one word' if variant.edits == 1 else 'two words'}: "
            f"“{shortened(variant.phrase)}”, in {counted(variant.documents, 'document')}."
        )
    if trace.verdict == "stitched":
        return f"The training data has it only in {len(trace.pieces):,} overlapping pieces."
    if trace.verdict == "not-found":
        searched = edits_allowed(np.array([len(trace.tokens)]))[0]
        return f"It is not in the corpora given{', nor is a near variant' if searched else ''}."
    return "The training data does not have it word for word." if trace.counts else ""


def rate_sentence(usage: Usage) -> str:
    found = usage.amplification
    if found is None:
        return ""
    if found.ratio is None:
        return "No training target has it exactly."
    caveat = "" if found.flagged else ", which is not flagged"
    return f"The outputs use it {_times(found.ratio)} times as often as the training targets do{caveat}."


def amplified(found: Amplification | None) -> str:
    if found is None:
        return ""
    return "absent from targets" if found.ratio is None else f"{_times(found.ratio)}×"


def held_by(counts: Sequence[Count]) -> str:
    """Count the documents by role, as in "4 targets and 11 inputs"."""
    totals = {
        role: sum(c.documents for c in counts if c.role == role) for role in ("target", "input", "text")
    }
    return " and ".join(counted(total, ROLE_NOUNS[role]) for role, total in totals.items() if total)


def count_lines(counts: Sequence[Count]) -> list[str]:
    """Write a line for each corpus, with its targets first."""
    return [
        f"{corpus}: {', '.join(map(_count, reversed(list(own))))}"
        for corpus, own in groupby(counts, lambda count: count.corpus)
    ]


def _count(count: Count) -> str:
    times = f" ({count.occurrences:,} times)" if count.occurrences > count.documents else ""
    return f"{count.documents:,} of {counted(count.out_of, ROLE_NOUNS[count.role])}{times}"


def records(hits: Sequence[Hit], occurrences: int, folder: str = "") -> str:
    """List records, as in "train.txt, records 182, 303, …". `folder` is left off the files' names."""
    files = []
    for file, own in groupby(hits, lambda hit: hit.file):
        numbers = list(dict.fromkeys(str(hit.record) for hit in own))
        files.append(f"{file.removeprefix(folder)}, record{'s' * (len(numbers) > 1)} {', '.join(numbers)}")
    return "; ".join(files) + ", …" * (0 < len(hits) < occurrences)


def origin_records(trace: Trace) -> str:
    """List the records of the phrase, or else of its closest variant or its first two pieces."""
    if trace.variants:
        return records(trace.variants[0].hits, trace.variants[0].occurrences)
    if trace.verdict == "stitched":
        return " + ".join(records(p.hits, p.occurrences) for p in trace.pieces[:2]) + " + …" * (
            len(trace.pieces) > 2
        )
    return records(trace.hits, trace.occurrences)


def location(hit: Hit) -> str:
    """Name a hit's file and record, and then its turn or its field, or its role where there is no field."""
    part = next((name for name in (hit.field, hit.role) if name not in ("", "text")), "")
    if hit.turn:
        part = f"turn {hit.turn} ({hit.role})"
    return f"{hit.file}, {record_name(hit.record, hit.id)}" + (part and f", {shortened(part, _LONGEST_NAME)}")


def place(hit: Hit) -> str:
    """Give a hit's location, followed by the first few fields of its record's metadata."""
    fields = [f"{name}: {shortened(value, _LONGEST_VALUE)}" for name, value in hit.metadata.items()]
    shown = fields[:_METADATA_SHOWN] + ["…"] * (len(fields) > _METADATA_SHOWN)
    return location(hit) + f" [{'; '.join(shown)}]" * bool(fields)


def record_name(record: int, identifier: str | None) -> str:
    return f"record {record}" + (f", id {shortened(identifier, _LONGEST_NAME)}" if identifier else "")


def quotation(hit: Hit) -> tuple[str, str, str]:
    """Return the text before a match, the match and the text after it, with an ellipsis at each cut."""
    before, match, after = hit.parts
    cut_after = len(after) > _SHORTEST_CUT_CONTEXT and after[-1].isalnum()
    return "… " * bool(hit.snippet_start) + before, clipped(match), after + " …" * cut_after


def span_size(span: SharedSpan) -> str:
    return f"{counted(span.words, 'word')}, in {counted(span.documents, 'document')}"


def text_overview(traced: TextTrace) -> str:
    """Say how much of a text each layer of its markup covers."""
    layers: dict[str, Sequence[Span] | None] = {
        "the training data": traced.matches,
        "other outputs": traced.repeated,
        "its own input": traced.supported,
    }
    shares = [
        f"{percent(_covered(spans) / traced.words if traced.words else 0)} with {name}"
        for name, spans in layers.items()
        if spans is not None
    ]
    return f"{counted(traced.words, 'word')}. In runs of 4 or more, it shares {', '.join(shares)}."


def _times(ratio: float) -> str:
    return f"{ratio:,.1f}" if ratio >= 0.1 else f"{ratio:.1g}"


def _covered(spans: Sequence[Span]) -> int:
    covered = reached = 0
    for span in spans:
        covered += span.first_word + span.words - max(span.first_word, reached)
        reached = span.first_word + span.words
    return covered
