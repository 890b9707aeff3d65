"""An audit as `report.html` and `report.json`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from markupsafe import Markup

from selfrep_sa.auditing.audit import Audit, SystemAudit, TracedFamily
from selfrep_sa.auditing.report_file import REPORT_JSON
from selfrep_sa.auditing.views import plots as audit_plots
from selfrep_sa.auditing.views import sentences as audit_sentences
from selfrep_sa.auditing.views.html import AUDIT_TEMPLATES
from selfrep_sa.auditing.views.tables import FINDING_COLUMNS, audit_scores, finding_row
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.spreadsheet import to_csv
from selfrep_sa.views.wording import clipped

REPORT_HTML = "report.html"
REPORT_FILES = (REPORT_HTML, REPORT_JSON)

# With the rest of the page, these keep it under 5 MB however many summaries and systems there are.
_ROW_BYTES = 750_000
_DETAIL_BYTES = 3_000_000
_ALSO_SHOWN = 5


@dataclass(frozen=True)
class _Row:
    system: SystemAudit
    number: int
    finding: TracedFamily
    copied: bool
    cells: Markup = Markup()  # noqa: RUF009 (a string)
    detail: Markup = Markup()  # noqa: RUF009

    @property
    def anchor(self) -> str:
        return f"{'copied' if self.copied else 'family'}-{self.number + 1}-{self.finding.rank}"

    @property
    def tags(self) -> str:
        """What the page's filters look for."""
        finding = self.finding
        kind = "duplicate" if finding.near_duplicates else "stock"
        return f"#{self.number + 1}; #{finding.trace.verdict} #{kind}" + " #suspect" * finding.suspect

    @property
    def values(self) -> list[object]:
        row = finding_row(self.system.name, self.finding, self.copied)
        return [clipped(value) if isinstance(value, str) else value for value in row]


def write_report(audit: Audit, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write `report.html` and `report.json` into `folder`, and return the path of the first."""
    output = OutputFolder(folder, REPORT_FILES, force=force)
    output.write_text(REPORT_JSON, to_json(audit) + "\n")
    return output.write_text(REPORT_HTML, audit_page(audit))


def audit_page(audit: Audit) -> str:
    columns = _columns(audit)
    rows = sorted(_within_budget(audit, columns), key=lambda row: (row.finding.rank, row.number))
    own, copied = ([row for row in rows if row.copied == kind] for kind in (False, True))
    anchors = {id(row.finding): row.anchor for row in own}
    return AUDIT_TEMPLATES.render(
        "audit.html",
        audit=audit,
        answers=[
            (
                audit_sentences.answer(audit, system),
                audit_sentences.leading(system.families, 1 + _ALSO_SHOWN),
                system,
            )
            for system in audit.systems
        ],
        anchor=lambda finding: anchors.get(id(finding)),
        scores=audit_scores(audit),
        plots=audit_plots.figures(audit),
        legend=audit_plots.systems_legend(audit),
        columns=columns,
        families=own,
        copied=copied,
        csv=lambda listed: to_csv(FINDING_COLUMNS, (row.values for row in listed)),
    )


def _columns(audit: Audit) -> dict[str, bool]:
    """Which of the optional columns have anything to show."""
    firsts = [found[0] for system in audit.systems for found in (system.families, system.copied) if found]
    return {
        "system": len(audit.systems) > 1,
        "inputs": any(finding.in_own_input is not None for finding in firsts),
        "references": audit.references is not None,
        "training": bool(audit.corpora),
        "amplification": any(finding.amplification for finding in firsts),
    }


def _within_budget(audit: Audit, columns: dict[str, bool]) -> Iterator[_Row]:
    views = AUDIT_TEMPLATES.macros("families.html")
    row_bytes = detail_bytes = 0
    for row in _by_importance(audit.systems):
        cells = views.cells(row.finding, row.system, columns)
        # A row is in the page twice: as cells, and in the CSV, which base64 makes a third longer.
        row_bytes += _size(cells) + _size(to_csv((), [row.values])) * 4 // 3 + 200
        if row_bytes > _ROW_BYTES:
            return
        detail = Markup()
        if row.finding.rank <= audit.top and detail_bytes < _DETAIL_BYTES:
            detail = views.detail(row.finding, row.system)
            detail_bytes += _size(detail)
        yield replace(row, cells=cells, detail=detail)


def _by_importance(systems: Sequence[SystemAudit]) -> Iterator[_Row]:
    """The lists take turns, each with its suspects first."""
    lists = (
        [_Row(system, number, f, copied) for f in sorted(findings, key=lambda finding: not finding.suspect)]
        for number, system in enumerate(systems)
        for copied, findings in ((False, system.families), (True, system.copied))
    )
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _size(text: str) -> int:
    return len(text.encode("utf-8", "backslashreplace"))
