"""Traced phrases and texts in the terminal."""

from collections.abc import Sequence

from selfrep_sa.index.query.hits import Hit
from selfrep_sa.tracing.near_variants import Variant
from selfrep_sa.tracing.trace_phrases import EVIDENCE_NOT_PROOF, Trace
from selfrep_sa.tracing.trace_texts import SharedSpan, TextTrace
from selfrep_sa.tracing.views import sentences
from selfrep_sa.tracing.views.segments import segments
from selfrep_sa.views.terminal import Screen, Styled, coloured
from selfrep_sa.views.wording import clipped, counted, percent, shortened

_CHANGES = {"same": ("{}", ""), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_SPANS_LISTED = 5


def print_traces(traces: Sequence[Trace]) -> None:
    screen = Screen()
    for traced in traces:
        _phrase(screen, traced)
        print()
    screen.say((EVIDENCE_NOT_PROOF, "dim"))


def print_text_traces(traces: Sequence[TextTrace]) -> None:
    screen = Screen()
    for traced in traces:
        _text(screen, traced)
        print()
    screen.say((f"Matches with the training data are in [brackets]. {EVIDENCE_NOT_PROOF}", "dim"))


def verdict(traced: Trace) -> Styled:
    return coloured(traced.verdict, sentences.VERDICT_COLOURS[traced.verdict])


def diff(variant: Variant) -> list[Styled]:
    """Show the change from the phrase to the training data, as `git diff --word-diff` would."""
    parts: list[Styled] = []
    for change in variant.diff:
        template, style = _CHANGES[change.kind]
        parts += [(template.format(clipped(change.text)), style), " "]
    return parts[:-1]


def _phrase(screen: Screen, traced: Trace) -> None:
    screen.say((f"“{clipped(traced.phrase)}”", "bold"))
    screen.say(verdict(traced), ". ", sentences.origin_sentence(traced))
    if usage := traced.usage:
        screen.say(
            f"{usage.name}: {sentences.usage_sentence(usage)} {sentences.rate_sentence(usage)}".strip()
        )
    for line in sentences.count_lines(traced.counts):
        screen.say(line, indent=2)
    _hits(screen, traced.hits, traced.hits_found, 2)
    for variant in traced.variants:
        print()
        screen.say(*diff(variant), f"  (in {counted(variant.documents, 'document')})", indent=2, bullet="~ ")
        _hits(screen, variant.hits, variant.occurrences, 4, spaced=False)
    if more := traced.variants_found - len(traced.variants):
        screen.say((f"and {counted(more, 'more variant')}", "dim"), indent=2)
    if traced.pieces:
        print()
        screen.say("Stitched from:" if traced.verdict == "stitched" else "The longest pieces that occur:")
    for piece in traced.pieces:
        screen.say(
            (clipped(piece.phrase), "bold"), f"  (in {counted(piece.documents, 'document')})", indent=2
        )
        if piece.hits:
            screen.say((sentences.records(piece.hits, piece.occurrences), "cyan"), indent=4)


def _hits(screen: Screen, hits: Sequence[Hit], occurrences: int, indent: int, spaced: bool = True) -> None:
    if hits and spaced:
        print()
    for hit in hits:
        screen.say((sentences.place(hit), "cyan"), indent=indent)
        screen.quote(*sentences.quotation(hit), indent + 2)
    if 0 < len(hits) < occurrences:
        screen.say((f"and {occurrences - len(hits):,} more; see --limit and --offset", "dim"), indent=indent)


def _text(screen: Screen, traced: TextTrace) -> None:
    if traced.record is not None:
        screen.say((sentences.record_name(traced.record, traced.id), "bold"))
    marked: list[Styled] = []
    for match, own in segments(traced):
        edges = ("[", "]") if match else ("", "")
        style = "bold yellow" if match else ""
        marked += [(edges[0], "dim"), ("".join(part.text for part in own), style), (edges[1], "dim")]
    screen.say(*marked)
    screen.say((sentences.text_overview(traced), "dim"))
    if traced.longest:
        screen.say("Longest match: ", _span(traced.longest), indent=2)
        if traced.longest.core:
            screen.say("Its frequent core: ", _span(traced.longest.core), indent=2)
    for title, spans, colour in (
        ("In other outputs", traced.repeated, "violet"),
        ("In its own input", traced.supported, "green"),
    ):
        if spans:
            longest = sorted(spans, key=lambda span: -span.words)[:_SPANS_LISTED]
            listed = ", ".join(f"“{shortened(span.phrase)}”" for span in longest)
            screen.say(f"{title}: ", coloured(listed, colour), ", …" * (len(spans) > len(longest)), indent=2)
    for rank, source in enumerate(traced.sources, 1):
        place = sentences.place(source.hits[0])
        screen.say((place, "cyan"), f": {percent(source.share)} of the text", indent=5, bullet=f"{rank}. ")
        screen.quote(*sentences.quotation(source.hits[0]), 5)
    if traced.ngrams_left_out:
        screen.say((f"The ranking leaves out its {traced.ngrams_left_out:,} commonest 4-grams.", "dim"))


def _span(span: SharedSpan) -> str:
    return f"“{clipped(span.phrase)}” ({sentences.span_size(span)})"
