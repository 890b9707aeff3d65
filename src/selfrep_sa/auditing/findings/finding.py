"""A finding, and the sentence that says why it is one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from selfrep_sa.auditing.findings.baselines import Baseline
from selfrep_sa.auditing.findings.origins import Origin
from selfrep_sa.auditing.findings.overuse import Overuse
from selfrep_sa.base.arrays import I64
from selfrep_sa.explaining.results import TeachingPair
from selfrep_sa.repetition.examples import Example
from selfrep_sa.repetition.slots import Slot
from selfrep_sa.tracing.amplification import Amplification
from selfrep_sa.tracing.trace_phrases import Trace
from selfrep_sa.views.result import NOT_IN_JSON, Result
from selfrep_sa.views.wording import counted, shortened

Reason = Literal["overused", "unsupported", "debris", "filler"]
Kind = Literal["phrase", "opener", "sign-off", "template", "filler", "debris"]

_VERBS = {
    (False, False): "It is in",
    (True, False): "It opens",
    (False, True): "It ends",
    (True, True): "It is the whole of",
}
_LENGTH_WORTH_SAYING = 1.15


@dataclass(frozen=True)
class Wording(Result):
    """One way in which a habit is worded.

    Attributes:
        phrase: Its commonest spelling.
        tokens: Its case-folded words.
        opens: Whether it counts only at the start of an output.
        closes: Whether it counts only at the end.
        documents: The number of outputs that have it. Outputs for one input count once.
        baseline_documents: The same in the baseline; None without one.
    """

    phrase: str
    tokens: tuple[str, ...]
    opens: bool
    closes: bool
    documents: int
    baseline_documents: int | None


@dataclass(frozen=True)
class Finding(Wording):
    """Something that a system overuses or makes up. The fields of `Wording` describe its main wording.

    Attributes:
        out_of: The number of outputs that were searched, counted likewise.
        baseline_out_of: The same for the baseline; None without one.
        rank: Its place among the system's findings, from 1.
        label: The phrase with the other parts of its template, as in "not only … but also".
        kind: A `filler` is a whole output, and `debris` is a special token or a loop.
        reasons: The tests that it passed.
        why: One sentence with the figures behind the reasons.
        overuse: Its rate against the baseline's; None without a baseline.
        unsupported_documents: Of `documents`, those whose input lacks most of its information; None if
            that was not tested.
        in_own_input: Of `documents`, those whose input has it word for word; None without inputs.
        variants: Other wordings of the same habit.
        ban: Those wordings that can be forbidden without forbidding ordinary language.
        slot: The varying words beside it, if the same words follow them.
        examples: A few outputs that have it, beside their inputs.
        origin: The name of the training corpus that explains it; None if none does.
        origins: The corpora that have it or its near variant, each with its chance level.
        trace: Its counts, verdict and hits in the training corpora; None without any.
        amplification: Its rate in the outputs over its rate in the training targets, wherever it stands.
        triggers: For an unsupported finding, the words of the inputs that set it off, the strongest first.
        teaching_pairs: The likeliest of the training pairs whose target has it although their input does not.
        lesson: Those two in a sentence; empty without training pairs.
        records: For debris and filler, which may have no words to search for, the records that have it.
        places: Where it occurs in the index of the outputs.

    Example:
        >>> result = selfrep_sa.audit("data/summaries.txt", inputs="data/inputs.txt")
        >>> finding = result.systems[0].findings[0]
        >>> finding.phrase, finding.documents, finding.reasons
        ('Click here for all the latest', 16, ('unsupported',))
    """

    out_of: int
    baseline_out_of: int | None
    rank: int
    label: str
    kind: Kind
    reasons: tuple[Reason, ...]
    why: str
    overuse: Overuse | None
    unsupported_documents: int | None = None
    in_own_input: int | None = None
    variants: tuple[Wording, ...] = ()
    ban: tuple[str, ...] = ()
    slot: Slot | None = None
    examples: tuple[Example, ...] = ()
    origin: str | None = None
    origins: tuple[Origin, ...] = ()
    trace: Trace | None = None
    amplification: Amplification | None = None
    triggers: tuple[str, ...] = ()
    teaching_pairs: tuple[TeachingPair, ...] = ()
    lesson: str = ""
    records: tuple[int, ...] | None = None
    places: I64 | None = field(default=None, repr=False, compare=False, metadata=NOT_IN_JSON)


def why(finding: Finding, baseline: Baseline | None, owner: str = "") -> str:
    """The counts of a finding, and what makes them stand out. `owner` names whose outputs have it."""
    verb = _VERBS[finding.opens, finding.closes]
    if finding.label != finding.phrase and finding.kind != "debris":
        verb = verb.replace("It", f"“{shortened(finding.phrase)}”", 1)
    sentence = (
        f"{verb} {finding.documents:,} of {counted(finding.out_of, 'output')}{owner and f' of {owner}'}"
    )
    if baseline:
        theirs = f"{finding.baseline_documents:,}" if finding.baseline_documents else "none"
        what = f"outputs of {baseline.name}" if baseline.kind == "baseline" else baseline.kind
        sentence += f", against {theirs} of {baseline.documents:,} {what}"
    claims = []
    if "overused" in finding.reasons and finding.overuse:
        claims.append(_how_much_more(finding.overuse))
    if "unsupported" in finding.reasons:
        lacking = finding.unsupported_documents
        share = "all" if lacking == finding.documents else f"{lacking:,} of the"
        claims.append(f"in {share} {finding.documents:,} the input does not support it")
    if "debris" in finding.reasons:
        claims.append("that is debris from the decoder")
    if "filler" in finding.reasons:
        claims.append("one line for so many inputs is a filler, not an answer")
    return f"{sentence}: {', and '.join(claims)}."


def times(ratio: float) -> str:
    """A ratio, with a decimal only where it matters."""
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"


def _how_much_more(overuse: Overuse) -> str:
    length = f"; length explains {times(overuse.from_length)}" * (overuse.from_length >= _LENGTH_WORTH_SAYING)
    if overuse.ratio is None or overuse.high is None:
        return f"at least {times(overuse.low)} times as often (95% confidence{length})"
    interval = f"{times(overuse.low)} to {times(overuse.high)}"
    return f"{times(overuse.ratio)} times as often (95% interval {interval}{length})"
