"""An audit in plain words, the same in the terminal, in a page and in a notebook."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from selfrep_sa.auditing.findings.finding import Finding, Wording, times
from selfrep_sa.auditing.findings.origins import Origin
from selfrep_sa.auditing.results import Audit, Comparison, SystemAudit, TrainingCorpus
from selfrep_sa.auditing.system_findings import SEE_PROFILE
from selfrep_sa.auditing.traced_families import TracedFamily
from selfrep_sa.scoring.scores import Score
from selfrep_sa.tracing.usage import Usage
from selfrep_sa.tracing.views.sentences import ROLE_NOUNS, origin_sentence, rate_sentence, usage_sentence
from selfrep_sa.views.wording import counted, percent, shortened

REASONS = {
    "overused": "Its share of the outputs is surely over 1.5 times the baseline's, allowing for length.",
    "unsupported": "In most outputs that have it, the input lacks most of its information in any form.",
    "debris": "It is a special token or a loop that the decoder left.",
    "filler": "It is one line that stands for a quarter or more of the outputs.",
}
REASON_COLOURS = {"overused": "red", "unsupported": "amber", "debris": "violet", "filler": "violet"}

_SCORES_NAMED = 12
_SIZES_ALIKE = 0.05
_CHANGES_NAMED = 4
_LONGEST_NAMED = 60


@dataclass(frozen=True)
class Answer:
    """What an audit has to say of one system.

    Attributes:
        headline: Whether anything stands out.
        subject: The finding that the headline introduces; or else the top-ranked repeat, if there is one.
        explanation: The figures of the subject, and where it came from.
        overview: How much the system repeats itself in all.
    """

    headline: str
    subject: Finding | TracedFamily | None
    explanation: str
    overview: str


def answer(audit: Audit, system: SystemAudit, beside_slot: bool = True) -> Answer:
    """The first lines about a system. `beside_slot` says whether its subject is shown with its slot."""
    overview = _overview(system.scores, audit.references.scores if audit.references else None)
    if found := len(system.findings):
        headline = f"{found:,} phrases stand out. The first:" if found > 1 else "One phrase stands out:"
        return Answer(headline, system.findings[0], explain_finding(system.findings[0]), overview)
    if system.tested:
        return Answer("Nothing stands out.", None, _what_was_tested(system), overview)
    if SEE_PROFILE in system.notes:
        return Answer("This looks like a corpus, not like a model's outputs.", None, "", overview)
    if system.notes:
        return Answer("Nothing stands out, but no test could be run.", None, "", overview)
    if not system.families:
        return Answer("Nothing stands out.", None, "No phrase of 4 words or more is in 3 outputs.", overview)
    explanation = explain_family(system.families[0], system.scores.holders, beside_slot)
    if system is audit.systems[0]:
        explanation += " To tell habits from ordinary phrases, give --references, --baseline or --inputs."
    return Answer("The top-ranked repeat:", system.families[0], explanation, overview)


def explain_finding(finding: Finding) -> str:
    """Why it is a finding, and where it came from."""
    if finding.trace is None:
        return finding.why
    return " ".join(
        filter(
            None,
            [
                finding.why,
                origin_sentence(finding.trace),
                origin_verdict(finding),
                finding.lesson * bool(finding.triggers),
            ],
        )
    )


def origin_verdict(finding: Finding) -> str:
    """Which corpus explains a finding that some corpus has, or that none does."""
    if not finding.origins:
        return ""
    best = finding.origins[0]
    if best.explains:
        return f"Its likely origin is {best.corpus} (chance level {percent(best.chance)})."
    return "No corpus explains it: chance or its general frequency would give such a match."


def origin_line(origin: Origin) -> str:
    """One corpus's counts of a phrase, and their chance level."""
    rate = f"{origin.per_million:,.0f}" if origin.per_million >= 10 else f"{origin.per_million:.2g}"
    figures = f"{counted(origin.documents, ROLE_NOUNS[origin.role])}, {rate} per million words"
    phrase = shortened(" ".join(origin.tokens))
    return f"“{phrase}” in {origin.corpus}: {figures}, chance level {percent(origin.chance)}"


def ratio(finding: Finding) -> str:
    """The ratio with its interval, as in "42× (7.3 to 241)" or "at least 15×"."""
    found = finding.overuse
    if found is None:
        return ""
    if found.ratio is None or found.high is None:
        return f"at least {times(found.low)}×"
    return f"{times(found.ratio)}× ({times(found.low)} to {times(found.high)})"


def position(wording: Wording) -> str:
    """Where in an output a wording counts, if not everywhere."""
    if wording.opens:
        return "whole output" if wording.closes else "opener"
    return "sign-off" if wording.closes else ""


def new_variants(finding: Finding) -> list[Wording]:
    """The variants that are more than a part of what the finding's label, or its slot, shows."""
    shown, slot = [finding.label], finding.slot
    shown += [f"{slot.before} {filler.text} {slot.after}" for filler in slot.fillers] if slot else []
    variants = []
    for variant in finding.variants:
        if not any(variant.phrase.casefold() in text.casefold() for text in shown):
            variants.append(variant)
            shown.append(variant.phrase)
    return variants


def explain_family(family: TracedFamily, outputs: int, beside_slot: bool = True) -> str:
    """Where the family is shown with its slot, the sentences name the head that they are about."""
    usage = Usage("", family.documents, outputs, family.in_own_input, family.amplification)
    subject = f"“{shortened(family.phrase)}”" if family.slot and beside_slot else "It"
    alike = family.near_duplicates and f"Those {family.near_duplicates} are near duplicates of one another."
    sentences = usage_sentence(usage, subject), alike, origin_sentence(family.trace), rate_sentence(usage)
    return " ".join(filter(None, sentences))


def comparison_sentence(comparison: Comparison, noun: str = "system") -> str:
    """Which system, or which group, repeats itself most."""
    size = f"At equal size ({counted(comparison.documents, 'output')})"
    shares = ", ".join(
        f"{name} {percent(share)}" for name, share in list(comparison.scores.items())[:_SCORES_NAMED]
    ) + ", …" * (len(comparison.scores) > _SCORES_NAMED)
    if comparison.most_repetitive is None:
        lead = f"{size}, no {noun} clearly repeats itself most."
    else:
        measure = ", by the paper's Equation 1" if comparison.by == "mean_repetition" else ""
        lead = f"{size}, {comparison.most_repetitive} repeats itself most{measure}."
    return f"{lead} Outputs that share a phrase with another: {shares}."


def change_sentence(system: SystemAudit) -> str:
    """What a system has gained and lost against the baseline, or against the system before it."""
    if system.change:
        against, gained, lost = system.change.against, system.change.gained, system.change.lost
    elif system.compared_with and system.compared_with.kind == "baseline":
        against, lost = system.compared_with.name, system.lost
        gained = tuple(finding for finding in system.findings if "overused" in finding.reasons)
    else:
        return ""
    return f"Against {against}, it has gained {_named(gained, False)}; and lost {_named(lost, True)}."


def group_sentence(group: SystemAudit) -> str:
    """The first findings of one group, and what sets it apart from the other groups."""
    parts = [f"{counted(group.scores.documents, 'output')}."]
    if group.findings:
        named = (
            f"“{shortened(f.phrase, _LONGEST_NAMED)}” ({f.documents:,})"
            for f in group.findings[:_CHANGES_NAMED]
        )
        more = " and more" * (len(group.findings) > _CHANGES_NAMED)
        parts.append(f"{counted(len(group.findings), 'finding')}: {', '.join(named)}{more}.")
    elif group.tested:
        parts.append("Nothing stands out.")
    if group.change and group.change.gained:
        parts.append(f"More than the other groups: {_named(group.change.gained, False)}.")
    return " ".join(parts)


def corpus_line(corpus: TrainingCorpus) -> str:
    """A corpus's name and size."""
    roles = ", ".join(counted(count, ROLE_NOUNS[role]) for role, count in corpus.documents.items())
    return f"{corpus.name} ({roles}, {counted(corpus.tokens, 'word')})"


def _named(findings: Sequence[Finding], lost: bool) -> str:
    """Each phrase with its count before and after; or, if the two sets differ in size, its share."""
    names = []
    for finding in findings[:_CHANGES_NAMED]:
        sides = [
            (finding.baseline_documents or 0, finding.baseline_out_of or 1),
            (finding.documents, finding.out_of),
        ]
        alike = math.isclose(sides[0][1], sides[1][1], rel_tol=_SIZES_ALIKE)
        before, after = (f"{n:,}" if alike else f"{n / size:.1%}" for n, size in sides[:: -1 if lost else 1])
        where = f"{position(finding)}, " if position(finding) else ""
        names.append(f"“{shortened(finding.phrase, _LONGEST_NAMED)}” ({where}{before} → {after})")
    return ", ".join(names) + " and more" * (len(findings) > _CHANGES_NAMED) or "nothing"


def _what_was_tested(system: SystemAudit) -> str:
    claims = []
    if baseline := system.compared_with:
        what = {"baseline": baseline.name, "references": "the references"}.get(
            baseline.kind, "the training targets"
        )
        claims.append(f"used clearly more than in {what}")
    if "unsupported" in system.tested:
        claims.append("regularly missing from the inputs")
    return f"No phrase is {', or '.join(claims)}."


def _overview(own: Score, human: Score | None) -> str:
    outputs, words = counted(own.documents, "output"), "words" if own.tokenizer == "paper" else "characters"
    sentence = f"{percent(own.headline)} of {outputs} share a phrase of 4 {words} or more with another"
    if human:
        whole = percent(own.headline), percent(human.headline)
        equal = tuple(percent(s.matched.score if s.matched else s.headline) for s in (own, human))
        fairly = f" (at equal size, {equal[0]} against {equal[1]})" if equal != whole else ""
        sentence += f", against {whole[1]} of the references{fairly}"
    if own.holders < own.documents:
        return (
            f"{sentence}. Outputs for one input or conversation count as one, which leaves {own.holders:,}."
        )
    return f"{sentence}."
