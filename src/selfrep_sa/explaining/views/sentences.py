"""The wording that the terminal, the notebook and the report share."""

from collections.abc import Iterator

from selfrep_sa.explaining.results import Cause, ExplainedOutput, Explanation, TeachingPair, UnsupportedSpan
from selfrep_sa.views.wording import counted, percent

BLIND_SPOT = (
    "Only missing words are found. A claim that contradicts the input in the input's own words is not, "
    "and a marked word may well be true."
)


def noun(explanation: Explanation) -> str:
    return "training pair" if explanation.subject == "training pairs" else "output"


def headline(explanation: Explanation) -> str:
    """How many texts make something up, and for how many of the spans a trigger was found."""
    judged = marked = spans = triggered = 0
    for output in explanation:  # One pass, since the outputs lie all over the memory.
        judged += output.judged
        marked += bool(output.unsupported)
        for span in output.unsupported:
            spans, triggered = spans + 1, triggered + bool(span.triggers)
    if not judged:
        return "Nothing was judged."
    if explanation.subject == "text":
        return f"{counted(spans, 'span')} not in the input." if spans else "Nothing is unsupported."
    texts = counted(judged, noun(explanation))
    if not marked:
        return f"Nothing is unsupported in {texts}."
    found = f"{marked:,} of {texts} ({percent(marked / judged)}) {'has' if marked == 1 else 'have'} "
    found += f"names, numbers or phrases that the input lacks: {counted(spans, 'span')}"
    if explanation.training_pairs is None:
        return found + "."
    return f"{found}, {triggered:,} of them with a trigger."


def where(place: ExplainedOutput | TeachingPair, *, file: bool = True) -> str:
    """As in "train.jsonl, record 12 (id a7), turn 3"."""
    named = f" (id {place.id})" if place.id not in (None, str(place.record)) else ""
    turn = f", turn {place.turn}" if place.turn else ""
    return f"{place.file}, " * (file and bool(place.file)) + f"record {place.record:,}{named}{turn}"


def pair_caption(pair: TeachingPair) -> str:
    return where(pair) + (": its own input has the words" if pair.unsupported is False else "")


def pieces(output: ExplainedOutput) -> Iterator[tuple[str, UnsupportedSpan | None]]:
    """The output's text in pieces, each with its span if it is one."""
    at = 0
    for span in output.unsupported:
        yield output.text[at : span.start], None
        yield span.phrase, span
        at = span.end
    yield output.text[at:], None


def with_examples(explanation: Explanation) -> Iterator[tuple[Cause, ExplainedOutput, UnsupportedSpan]]:
    """Each cause with the riskiest output that has it, and the span. It reads no further than it must."""
    outputs, found = iter(explanation), dict[int | None, tuple[ExplainedOutput, UnsupportedSpan]]()
    for cause in explanation.causes:
        while cause.rank not in found:
            output = next(outputs)
            for span in reversed(output.unsupported):
                found.setdefault(span.cause, (output, span))
        yield cause, *found[cause.rank]


def cause_count(cause: Cause, explanation: Explanation) -> str:
    return counted(cause.outputs, noun(explanation))
