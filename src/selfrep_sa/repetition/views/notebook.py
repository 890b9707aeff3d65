"""Families of repeats in a notebook, and as a DataFrame."""

import pandas

from selfrep_sa.repetition.repeats import Repeats
from selfrep_sa.repetition.views.tables import repeats_exhibits
from selfrep_sa.views.html import TEMPLATES

_FAMILY_COLUMNS = ("phrase", "label", "documents", "occurrences", "family_documents", "in_own_input")


def to_html(result: Repeats) -> str:
    return TEMPLATES.notebook_cell(TEMPLATES.macros("notebook.html").tables(repeats_exhibits(result)))


def to_frame(result: Repeats) -> pandas.DataFrame:
    rows = [
        (*(getattr(family, name) for name in _FAMILY_COLUMNS), copied)
        for copied, families in ((False, result.families), (True, result.copied))
        for family in families
    ]
    return pandas.DataFrame(rows, columns=(*_FAMILY_COLUMNS, "copied"))
