"""An explanation in the terminal."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from selfrep_sa.corpus.what_was_read import listed
from selfrep_sa.explaining.results import ExplainedOutput, Explanation, TeachingPair, UnsupportedSpan
from selfrep_sa.explaining.views import sentences
from selfrep_sa.views.terminal import Screen, Styled
from selfrep_sa.views.wording import clipped, shortened

DEFAULT_TOP = 5
_PAIRS_PER_CAUSE = 2
_SPANS_PER_OUTPUT = 10


def print_explanation(explanation: Explanation, report: Path | None = None, top: int = DEFAULT_TOP) -> None:
    """Print one text in full, or else the first `top` causes and the `top` riskiest outputs."""
    screen = Screen()
    for note in explanation.notes:
        screen.say((note, "yellow"))
    if explanation.subject == "text":
        _print_text(screen, explanation)
    else:
        screen.say((sentences.headline(explanation), "bold"))
        _print_causes(screen, explanation, top)
        _print_riskiest(screen, explanation, top)
    screen.say()
    if explanation.training_pairs is None and any(output.unsupported for output in explanation):
        screen.say("Add --train CORPUS to see which training pairs taught these words.")
    screen.say((sentences.BLIND_SPOT, "dim"))
    if report:
        screen.say(f"Report: {report}")


def print_causes(explanation: Explanation, top: int = 1) -> None:
    """Print only the first causes, each with an output and its teaching pairs."""
    _print_causes(Screen(), explanation, top)


def _print_text(screen: Screen, explanation: Explanation) -> None:
    [output] = explanation
    screen.say(*_marked(output, whole=True))
    if not output.unsupported:
        screen.say((sentences.headline(explanation), "bold"))
    for number, span in enumerate(output.unsupported):
        if span.why or not number:
            screen.say()
        screen.say((f"“{shortened(span.phrase)}”", "bold"), f" is not in the input. {span.why}".rstrip())
        for pair in span.origins:
            _print_pair(screen, pair, indent=2)


def _print_causes(screen: Screen, explanation: Explanation, top: int) -> None:
    causes = list(islice(sentences.with_examples(explanation), top))
    if causes:
        screen.say()
        screen.say((_heading("Errors by cause", len(causes), len(explanation.causes)), "bold"))
    for cause, output, span in causes:
        count = f", made up in {sentences.cause_count(cause, explanation)}. {cause.why}".rstrip()
        screen.say((f"“{shortened(cause.phrase)}”", "bold"), count, indent=4, bullet=f"{cause.rank}. ")
        screen.say((f"{sentences.where(output, file=False)}: ", "dim"), *_marked(output), indent=4)
        for pair in span.origins[:_PAIRS_PER_CAUSE]:
            _print_pair(screen, pair, indent=4)


def _print_riskiest(screen: Screen, explanation: Explanation, top: int) -> None:
    marked = [output for output in explanation if output.unsupported]
    if marked[:top]:
        screen.say()
        screen.say(
            (_heading(f"Riskiest {sentences.noun(explanation)}s", len(marked[:top]), len(marked)), "bold")
        )
    for rank, output in enumerate(marked[:top], 1):
        place = f"{sentences.where(output, file=explanation.subject != 'outputs')}, risk {output.risk:.1f}: "
        screen.say((place, "dim"), *_marked(output), indent=4, bullet=f"{rank}. ")
        if explanation.training_pairs is not None:
            _print_spans(screen, output.unsupported)


def _print_spans(screen: Screen, spans: Sequence[UnsupportedSpan]) -> None:
    """A line for each span with a trigger, and one for each kind of the rest."""
    lines = dict.fromkeys(f"{shortened(span.phrase)}: {span.why}" for span in spans if span.triggers)
    for line in list(lines)[:_SPANS_PER_OUTPUT]:
        screen.say(line, indent=6)
    rest = [span for span in spans if not span.triggers]
    for title, taught in (
        ("In training targets too, with no trigger", True),
        ("Not explained by the training data", False),
    ):
        if phrases := [
            shortened(span.phrase) for span in rest if bool(span.teaching_pairs or span.origins) == taught
        ]:
            screen.say(f"{title}: {listed(dict.fromkeys(phrases), '; ')}", indent=6)


def _print_pair(screen: Screen, pair: TeachingPair, indent: int) -> None:
    screen.say((sentences.pair_caption(pair), "dim"), indent=indent)
    for label, side in (("target: ", pair.target), ("input:  ", pair.input)):
        if side and side.match:
            screen.quote(label + side.before, side.match, side.after, indent=indent + 2)
        elif side:
            screen.say(label + side.after, indent=indent + 2)


def _marked(output: ExplainedOutput, *, whole: bool = False) -> list[Styled]:
    """Brackets mark the spans in colour too, so that a copied line keeps them."""
    parts: list[Styled] = [
        (f"[{text}]", "bold red") if span else clipped(text) for text, span in sentences.pieces(output)
    ]
    return (
        parts
        if whole or len(output.unsupported) <= _SPANS_PER_OUTPUT
        else [*parts[: 2 * _SPANS_PER_OUTPUT], " …"]
    )


def _heading(title: str, shown: int, total: int) -> str:
    return title if shown == total else f"{title} ({shown:,} of {total:,}; --top N shows more)"
