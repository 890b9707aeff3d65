"""An audit as `report.html`, `report.json` and a list of phrases to ban."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal, get_args

from markupsafe import Markup

from selfrep_sa.auditing.findings.finding import Finding
from selfrep_sa.auditing.report_file import REPORT_JSON
from selfrep_sa.auditing.results import Audit, SystemAudit
from selfrep_sa.auditing.system_findings import FIRST_SCREEN
from selfrep_sa.auditing.traced_families import TracedFamily
from selfrep_sa.auditing.views import plots as audit_plots
from selfrep_sa.auditing.views.html import AUDIT_TEMPLATES
from selfrep_sa.auditing.views.tables import (
    FAMILY_COLUMNS,
    FINDING_COLUMNS,
    audit_scores,
    family_row,
    finding_row,
)
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.wording import distinct_labels, shortened

REPORT_HTML = "report.html"
BANNED_PHRASES = "banned-phrases.txt"
REPORT_FILES = (REPORT_HTML, REPORT_JSON, BANNED_PHRASES)

Table = Literal["findings", "lost", "families", "copied"]
"""The tables of the page, named as the lists of a `SystemAudit` are."""

# With the rest of the page, these keep it under 5 MB however many outputs and systems there are.
_ROW_BYTES = 750_000
_DETAIL_BYTES = 3_000_000
_LONGEST_TEXT = 5_000
_ANCHORS: dict[Table, str] = {"findings": "finding", "lost": "lost", "families": "family", "copied": "copied"}


@dataclass(frozen=True)
class _Row:
    """A row of one of the page's tables. `number` counts the systems from 1."""

    table: Table
    system: SystemAudit
    number: int
    item: Finding | TracedFamily
    html: Markup = Markup()  # noqa: RUF009 (a string)

    @property
    def anchor(self) -> str:
        return f"{_ANCHORS[self.table]}-{self.number}-{self.item.rank}"

    @property
    def tags(self) -> list[str]:
        """What the page's menus choose from."""
        item, tags = self.item, [f"system-{self.number}"]
        tags += [item.trace.verdict] if item.trace else []
        if isinstance(item, Finding):
            return [*tags, item.kind, *item.reasons, "origin" if item.origin else "no-origin"]
        return [*tags, "duplicate" if item.near_duplicates else "stock", *["suspect"] * item.suspect]

    @property
    def searched(self) -> str:
        """The text that a search finds, beside that of the row's cells."""
        item = self.item
        texts = [item.phrase, *(variant.phrase for variant in item.variants)]
        if slot := item.slot:
            texts += [f"{slot.before} {filler.text} {slot.after}" for filler in slot.fillers]
        return "\n".join(shortened(text, _LONGEST_TEXT) for text in texts)

    @property
    def values(self) -> list[object]:
        """Its line of the table's CSV file."""
        item, name = self.item, self.system.name
        row = (
            finding_row(name, item)
            if isinstance(item, Finding)
            else family_row(name, item, self.table == "copied")
        )
        return [shortened(value, _LONGEST_TEXT) if isinstance(value, str) else value for value in row]


def write_report(audit: Audit, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write `report.html`, `report.json` and `banned-phrases.txt` into a folder.

    Args:
        audit: The result of `audit`.
        folder: The folder, which is made if it is missing.
        force: Replace files that were edited, or that selfrep did not write.

    Returns:
        The path of `report.html`.

    Raises:
        InputError: If a file is in the way, and `force` is not set.

    Example:
        >>> selfrep_sa.write_report(selfrep_sa.audit("data/summaries.txt"), "out").name
        'report.html'
    """
    output = OutputFolder(folder, REPORT_FILES, force=force)
    output.write_text(REPORT_JSON, to_json(audit) + "\n")
    output.write_text(BANNED_PHRASES, "".join(f"{phrase}\n" for phrase in audit.phrases_to_ban))
    return output.write_text(REPORT_HTML, audit_page(audit))


def audit_page(audit: Audit) -> str:
    """The text of `report.html`."""
    columns = _columns(audit)
    names = distinct_labels([system.name for system in audit.systems])
    rows = sorted(_within_budget(audit, columns, names), key=lambda row: (row.item.rank, row.number))
    anchors = {id(row.item): row.anchor for row in rows}
    return AUDIT_TEMPLATES.render(
        "audit.html",
        audit=audit,
        names=names,
        first_screen=FIRST_SCREEN,
        anchor=lambda item: anchors.get(id(item)),
        scores=audit_scores(audit),
        plots=audit_plots.figures(audit),
        legend=audit_plots.systems_legend(audit),
        columns=columns,
        rows={table: [row for row in rows if row.table == table] for table in get_args(Table)},
        finding_columns=FINDING_COLUMNS,
        family_columns=FAMILY_COLUMNS,
    )


def _columns(audit: Audit) -> dict[str, Any]:
    """Which of the optional columns have anything to show; and for `corpora`, a short name for each."""
    corpora = [corpus.name for corpus in audit.corpora]
    short = [Path(name).name or name for name in corpora]
    firsts = [found[0] for system in audit.systems for found in (system.families, system.copied) if found]
    return {
        "system": len(audit.systems) > 1,
        "baseline": any(system.compared_with for system in audit.systems),
        "unsupported": any("unsupported" in system.tested for system in audit.systems),
        "inputs": any(family.in_own_input is not None for family in firsts),
        "references": audit.references is not None,
        "corpora": dict(
            zip(
                corpora, distinct_labels(short if len(set(short)) == len(short) else corpora, 24), strict=True
            )
        ),
        "training": bool(audit.corpora),
        "amplification": any(family.amplification for family in firsts),
    }


def _within_budget(audit: Audit, columns: dict[str, Any], names: list[str]) -> Iterator[_Row]:
    views = AUDIT_TEMPLATES.macros("audit_rows.html")
    row_bytes = detail_bytes = 0
    for row in _by_importance(audit.systems):
        detail = Markup()
        if row.item.rank <= audit.top and detail_bytes < _DETAIL_BYTES:
            show = views.finding_detail if isinstance(row.item, Finding) else views.family_detail
            detail = show(row.item, row.system)
        html = views.row(row, names[row.number - 1], columns, detail)
        detail_bytes += _size(detail)
        row_bytes += _size(html) - _size(detail)
        if row_bytes > _ROW_BYTES:
            return
        yield replace(row, html=html)


def _by_importance(systems: Sequence[SystemAudit]) -> Iterator[_Row]:
    """The lists take turns, so that each gets its share of the page."""

    def rows(table: Table, system: SystemAudit, number: int) -> Iterator[_Row]:
        return (_Row(table, system, number, item) for item in getattr(system, table))

    lists = (rows(table, system, k) for table in get_args(Table) for k, system in enumerate(systems, 1))
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _size(text: str) -> int:
    return len(text.encode("utf-8", "backslashreplace"))
