"""The rows that a user asks for: by naming phrases, or by giving the findings of an audit."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from selfrep_sa.auditing.report_file import ReportedFamily, ReportedFinding, read_report
from selfrep_sa.base.arrays import I64, distinct, first_of_each, groups_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.cleanup.find.snapping import find_phrases
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.policy.cues import read_lines
from selfrep_sa.cleanup.proposals import Proposal, Table, all_cuts, overlapping, positions
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.what_was_read import listed
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import counted, shortened

ROWS_A_FINDING = 50
"""Further sentences that hold the finding share one row."""

_WHOLE_SENTENCES = "sentence", "block", "template", "furniture"


@dataclass(frozen=True)
class Request:
    """Wordings to look for together. A finding may count only where it opens or closes a document."""

    phrase: str
    wordings: tuple[tuple[str, ...], ...]
    outputs: int = 0
    opens: bool = False
    closes: bool = False


def read_phrases(phrases: Iterable[str | os.PathLike[str]]) -> list[Request]:
    """Each is a phrase, or the path of a file with one a line, or of an audit's report.json."""
    requests = []
    for given in phrases:
        if isinstance(given, str) and not (Path(given[:200]).suffix and os.path.isfile(given)):  # noqa: PTH113
            texts = [given]
        elif Path(given).suffix.lower() == ".json" or Path(given).is_dir():
            requests += read_findings(given, ())
            continue
        else:
            texts = [line for _, line in read_lines(Path(given))]
            notes.info(f"Read {counted(len(texts), 'phrase')} from {os.fspath(given)}.")
        for text in texts:
            if not (words := tuple(WORDS.words(text))):
                raise InputError(f"the phrase {shortened(text)!r} has no word to look for")
            requests.append(Request(text, (words,)))
    return list({request.wordings: request for request in requests}.values())


def read_findings(report: str | os.PathLike[str], families: Iterable[int | str]) -> list[Request]:
    """The audit's findings, best first; or else the `families` that are named by rank or by words."""
    audit = read_report(report)
    if named := [family for name in families for family in _named(audit.families, name, report)]:
        return [
            Request(f.phrase, tuple({p.tokens: 0 for p in (f, *f.variants) if p.tokens}), f.documents)
            for f in named
        ]
    if ordinary := [f"“{finding.phrase}”" for finding in audit.findings if not finding.ban]:
        notes.info(f"Not looked for, as ordinary language: {listed(ordinary)}. --phrase names any phrase.")
    elif not audit.findings:
        notes.warning(f"{report} has no finding; name the families to look for with --family.")
    findings = sorted(
        (finding for finding in audit.findings if finding.ban), key=lambda finding: finding.rank
    )
    return [Request(f.phrase, _wordings(f), f.documents, f.opens, f.closes) for f in findings]


def phrase_proposals(
    data: TrainingData, requests: Sequence[Request], role: Role | None, drop_records: bool
) -> Iterator[Proposal]:
    """For each phrase, a row that cuts it, or that drops the records which have it."""
    for lead, (request, places) in enumerate(zip(requests, _find(data, requests, role), strict=True), 1):
        row = Proposal("phrase", "cut", request.phrase, "you named it", lead=lead)
        if not len(places):
            notes.warning(f"No {role or 'document'} that may be cut has “{shortened(request.phrase)}”.")
        elif drop_records:
            yield from _dropping(data, row, places["document"])
        else:
            stumps = int((~(places["opens"] & places["closes"])).sum())
            warning = f"; in {counted(stumps, 'place')} the rest of its sentence stays" * (stumps > 0)
            yield replace(row, reason=row.reason + warning, cuts=places["padded"])


def _dropping(data: TrainingData, row: Proposal, documents: I64) -> Iterator[Proposal]:
    """A model learns to write what its targets have, so a phrase in an input alone is the lesser case."""
    records, in_input = data.records.of_document[documents], data.has_role(documents, "input")
    has = f"has the phrase “{shortened(str(row.text))}”"
    if in_input.all():
        yield replace(row, reason=f"{has} in an input", records=distinct(records))
        return
    roles = " or ".join(ROLES[role] for role in np.unique(data.records.roles[documents[~in_input]]))
    yield replace(row, reason=f"{has} in a {roles}", records=distinct(records[~in_input]))
    if len(others := np.setdiff1d(records, records[~in_input])):
        yield replace(row, action="review", reason=f"{has}, but only in an input", records=others)


def with_findings(
    data: TrainingData,
    requests: Sequence[Request],
    proposals: list[Proposal],
    role: Role | None,
    drop_records: bool,
) -> list[Proposal]:
    """Put the rows that hold a finding first, and add rows for other sentences or records with one."""
    proposals, found = list(proposals), _find(data, requests, role)
    if requests and not any(map(len, found)):
        notes.warning("No training sentence holds a phrase of the audit.")
    hosts = [number for number, proposal in enumerate(proposals) if proposal.kind in _WHOLE_SENTENCES]
    taken = all_cuts([proposals[host] for host in hosts])
    owners = np.repeat(hosts, [len(proposals[host].cuts) for host in hosts]).astype(np.int64)
    hosted, records_taken = len(taken), np.zeros(0, np.int64)
    for lead, (request, places) in enumerate(zip(requests, found, strict=True), 1):
        reason = (
            f"{counted(request.outputs, 'output repeats', 'outputs repeat')} “{shortened(request.phrase)}”"
        )
        row = Proposal("audit", "review", None, reason, outputs=request.outputs, lead=lead)
        for host in distinct(owners[overlapping(taken[:hosted], places)]).tolist():
            if not (old := proposals[host]).lead:
                proposals[host] = replace(
                    old, reason=f"{old.reason}; {reason}", outputs=row.outputs, lead=lead
                )
        if drop_records:
            records = np.setdiff1d(data.records.of_document[places["document"]], records_taken)
            records_taken = distinct(records_taken, records)
            proposals += [replace(row, text=request.phrase, records=records)] * bool(len(records))
            continue
        places = places[~overlapping(places, taken) & places["outer_balanced"] & ~places["code"]]
        places = places[first_of_each(positions(places["outer"], "start"))]
        taken = np.concatenate([taken, places["outer"]])
        wordings = groups_of(np.unique(places["outer_key"], return_inverse=True)[1])
        groups = sorted((rows for _, rows in wordings), key=lambda rows: (-len(rows), rows[0]))
        proposals += [replace(row, cuts=places["outer"][rows]) for rows in groups[:ROWS_A_FINDING]]
        if rest := groups[ROWS_A_FINDING:]:
            text = f"{counted(len(rest), 'rarer sentence')} with “{request.phrase}”"
            proposals.append(replace(row, text=text, cuts=places["outer"][np.sort(np.concatenate(rest))]))
    return proposals


def _find(data: TrainingData, requests: Sequence[Request], role: Role | None) -> list[Table]:
    """The places of each request."""
    if not requests:
        return []
    places = find_phrases(data, Phrases.of_words([w for request in requests for w in request.wordings]))
    owners = np.repeat(np.arange(len(requests)), [len(request.wordings) for request in requests])
    if role:
        places = places[data.has_role(places["document"], role)]
    found = [places[:0]] * len(requests)
    for number, rows in groups_of(owners[places["phrase"]]):
        own, edges = places[rows], data.records.document_places
        at_start = own["place"] == edges[own["document"]]
        at_end = own["place"] + own["words"] + 1 == edges[own["document"] + 1]
        found[number] = own[(at_start >= requests[number].opens) & (at_end >= requests[number].closes)]
    return found


def _wordings(finding: ReportedFinding) -> tuple[tuple[str, ...], ...]:
    """What may be banned; for the suspect family of an older report, its variants too."""
    variants = [variant.tokens for variant in finding.variants if "suspect" in finding.reasons]
    return tuple(
        filter(None, dict.fromkeys([*(tuple(WORDS.words(text)) for text in finding.ban), *variants]))
    )


def _named(families: Sequence[ReportedFamily], name: int | str, report: object) -> list[ReportedFamily]:
    if str(name).isdecimal():
        found = [family for family in families if family.rank == int(name)]
    else:
        words = f" {' '.join(WORDS.words(str(name)))} "
        found = [f for f in families if any(words in f" {' '.join(p.tokens)} " for p in (f, *f.variants))]
    if not found:
        raise InputError(f"{report} has no family {name!r}; give its rank, or some consecutive words of it")
    return found
