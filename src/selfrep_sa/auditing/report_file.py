"""Reading the families back from an audit's report.json."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from selfrep_sa.base.errors import InputError

REPORT_JSON = "report.json"


@dataclass(frozen=True)
class ReportedPhrase:
    phrase: str
    tokens: tuple[str, ...]
    documents: int


@dataclass(frozen=True)
class ReportedFamily(ReportedPhrase):
    system: str
    rank: int
    suspect: bool
    family_documents: int
    variants: tuple[ReportedPhrase, ...]


def read_families(report: str | os.PathLike[str]) -> list[ReportedFamily]:
    """The families of every system in a `report.json`, or in the folder that holds one."""
    path = Path(report, REPORT_JSON) if Path(report).is_dir() else Path(report)
    if not path.is_file():
        raise InputError(f"{path}: no such file; `selfrep audit -o DIR` writes DIR/{REPORT_JSON}")
    try:
        return [
            ReportedFamily(
                **vars(_phrase(family)),
                system=system["name"],
                rank=int(family["rank"]),
                suspect=bool(family["suspect"]),
                family_documents=int(family["family_documents"]),
                variants=tuple(map(_phrase, family["variants"])),
            )
            for system in json.loads(path.read_bytes())["systems"]
            for family in system["families"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not the {REPORT_JSON} of an audit ({error!r}); run `selfrep audit` again"
        ) from error


def _phrase(entry: dict) -> ReportedPhrase:
    return ReportedPhrase(str(entry["phrase"]), tuple(map(str, entry["tokens"])), int(entry["documents"]))
