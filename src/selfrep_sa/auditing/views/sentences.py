"""An audit in plain words, the same in the terminal, in a page and in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass

from selfrep_sa.auditing.audit import Audit, SystemAudit, TracedFamily, TrainingCorpus
from selfrep_sa.scoring.scores import Score
from selfrep_sa.tracing.usage import Usage
from selfrep_sa.tracing.views.sentences import ROLE_NOUNS, origin_sentence, rate_sentence, usage_sentence
from selfrep_sa.views.wording import counted, percent, shortened


@dataclass(frozen=True)
class Answer:
    """What an audit has to say of one system."""

    overview: str
    headline: str
    finding: TracedFamily | None
    """The phrase that the headline introduces."""
    explanation: str


def answer(audit: Audit, system: SystemAudit, beside_slot: bool = True) -> Answer:
    overview = _overview(system.scores, audit.references.scores if audit.references else None)
    if system.scores.holders < system.scores.documents:
        overview += (
            f" Below, the summaries of one input count as one, which leaves {system.scores.holders:,}."
        )
    if not system.families:
        unsupported = " whose inputs lack it" if system.scores.novelty else ""
        reason = f"No phrase of 4 words or more is in 3 summaries{unsupported}."
        return Answer(overview, "Nothing stands out.", None, reason)
    finding, suspects = leading(system.families, 1)[0], sum(family.suspect for family in system.families)
    explanation = explain(finding, system.scores.holders, beside_slot)
    if suspects:
        headline = f"{suspects:,} phrases stand out. The first:" if suspects > 1 else "One phrase stands out:"
    elif finding.amplification or finding.in_own_input is not None:
        headline = "Nothing stands out. The top-ranked repeat:"
    else:
        headline = "The top-ranked repeat:"
        if system is audit.systems[0]:
            explanation += " With inputs or training targets, artefacts can be told from ordinary phrases."
    return Answer(overview, headline, finding, explanation)


def leading(findings: Sequence[TracedFamily], count: int) -> list[TracedFamily]:
    """If not all can be shown, the suspects are; in the order of their ranks."""
    chosen = sorted(findings, key=lambda finding: not finding.suspect)[:count]
    return sorted(chosen, key=lambda finding: finding.rank)


def explain(finding: TracedFamily, summaries: int, beside_slot: bool = True) -> str:
    """Where the family is shown with its slot, the sentences name the head that they are about."""
    usage = Usage("", finding.documents, summaries, finding.in_own_input, finding.amplification)
    subject = f"“{shortened(finding.phrase)}”" if finding.slot and beside_slot else "It"
    alike = finding.near_duplicates and f"Those {finding.near_duplicates} are near duplicates of one another."
    sentences = usage_sentence(usage, subject), alike, origin_sentence(finding.trace), rate_sentence(usage)
    return " ".join(filter(None, sentences))


def corpus_line(corpus: TrainingCorpus) -> str:
    roles = ", ".join(counted(count, ROLE_NOUNS[role]) for role, count in corpus.documents.items())
    return f"{corpus.name} ({roles}, {counted(corpus.tokens, 'word')})"


def _overview(own: Score, human: Score | None) -> str:
    summaries = counted(own.documents, "summary", "summaries")
    sentence = f"{percent(own.score)} of {summaries} share a phrase of 4 words or more with another"
    if human is None:
        return f"{sentence}."
    whole = percent(own.score), percent(human.score)
    equal = tuple(percent((scored.matched or scored).score) for scored in (own, human))
    fairly = f" (at equal size, {equal[0]} against {equal[1]})" if equal != whole else ""
    return f"{sentence}, against {whole[1]} of the references{fairly}."
