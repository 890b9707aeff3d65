"""The training sentences behind the families that an audit found."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.auditing.report_file import ReportedFamily, read_families
from selfrep_sa.base.arrays import concatenated_ranges, groups_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.cleanup.find.dataset import TEST
from selfrep_sa.cleanup.find.recurring import wordings
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.text.tokenizers.rules import WORDS

ROWS_A_PHRASE = 50


@dataclass(frozen=True)
class Suspect:
    """A phrase, and how many of the audited outputs have it."""

    phrase: str
    words: tuple[str, ...]
    outputs: int


def read_suspects(report: str | os.PathLike[str], named: Iterable[int | str]) -> list[Suspect]:
    """The heads and variants of the suspect families, or of those `named` by rank or by words."""
    families = read_families(report)
    chosen = [family for name in named for family in _named(families, name, report)]
    chosen = chosen or [family for family in families if family.suspect]
    if not chosen:
        notes.warning(f"{report} has no suspect family; name those to look for with --family.")
    phrases = sorted((p for family in chosen for p in (family, *family.variants)), key=lambda p: p.documents)
    suspects = {words: Suspect(p.phrase, words, p.documents) for p in phrases if (words := tuple(p.tokens))}
    return sorted(suspects.values(), key=lambda suspect: -suspect.outputs)


def _named(families: list[ReportedFamily], name: int | str, report: object) -> list[ReportedFamily]:
    if str(name).isdecimal():
        found = [family for family in families if family.rank == int(name)]
    else:
        words = f" {' '.join(WORDS.words(str(name)))} "
        found = [f for f in families if any(words in f" {' '.join(p.tokens)} " for p in (f, *f.variants))]
    if not found:
        raise InputError(f"{report} has no family {name!r}; give its rank, or some consecutive words of it")
    return found


def with_suspects(survey: Survey, suspects: Sequence[Suspect], boilerplate: list[Proposal]) -> list[Proposal]:
    """Credit the boilerplate that holds a suspect phrase; propose other such sentences for review."""
    sentences = survey.sentences
    mentions = survey.mentions[survey.dataset.source[sentences["document"][survey.mentions[:, 0]]] != TEST]
    if suspects and not len(mentions):
        notes.warning("No training sentence holds a phrase of the audit's families.")
    # Suspects come by falling outputs, so a sentence is credited with the first that it holds.
    mentions = mentions[np.lexsort(mentions.T[::-1])]
    rows, phrases = mentions[np.diff(mentions[:, 0], prepend=-1) != 0].T
    ends = sentences["end"][rows]
    free = np.ones(len(rows), bool)
    proposals = []
    for proposal in boilerplate:
        first, last = ends.searchsorted([proposal.starts, proposal.ends], "right")
        held = concatenated_ranges(first, last - first)
        free[held] = False
        proposals.append(_credited(proposal, suspects[phrases[held].min()]) if len(held) else proposal)
    left_out = 0
    for phrase, members in groups_of(phrases[free]):
        own = rows[free][members]
        spellings, spelled = wordings(survey, own)
        numbers: dict[tuple[str, ...], int] = {}
        same_words = np.array([numbers.setdefault(wording.words, len(numbers)) for wording in spellings])
        groups = sorted((group for _, group in groups_of(same_words[spelled])), key=len, reverse=True)
        left_out += len(groups[ROWS_A_PHRASE:])
        for group in groups[:ROWS_A_PHRASE]:
            found, text = sentences[own[group]], spellings[spelled[group[0]]].text
            proposal = Proposal(
                "audit", "review", text, "", int(found["words"].sum()), found["start"], found["end"]
            )
            proposals.append(_credited(proposal, suspects[phrase]))
    if left_out:
        notes.info(
            f"The plan lists {ROWS_A_PHRASE} sentences a phrase, and leaves out {left_out:,} rarer ones."
        )
    return proposals


def _credited(proposal: Proposal, suspect: Suspect) -> Proposal:
    reason = f"{suspect.outputs:,} outputs repeat “{suspect.phrase}”"
    return replace(
        proposal, outputs=suspect.outputs, reason="; ".join(filter(None, [proposal.reason, reason]))
    )
