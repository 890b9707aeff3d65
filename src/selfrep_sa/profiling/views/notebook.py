"""A profile in a notebook, and as a DataFrame."""

import pandas
from markupsafe import Markup

from selfrep_sa.profiling.results import Profile
from selfrep_sa.profiling.views import sentences, tables
from selfrep_sa.views.html import TEMPLATES

_ROWS = 10


def to_html(profile: Profile) -> str:
    answer = Markup("<p><b>{}</b>: {}.</p><ul>{}</ul>").format(
        profile.name,
        sentences.size(profile),
        Markup().join(map(Markup("<li>{}</li>").format, sentences.answer(profile))),
    )
    shown = TEMPLATES.macros("notebook.html").tables(tables.summary_tables(profile, _ROWS, _ROWS))
    return TEMPLATES.notebook_cell(answer + shown)


def to_frame(profile: Profile) -> pandas.DataFrame:
    """A row for each group, or without groups a row for each of the costliest repeats."""
    if profile.groups:
        table = tables.groups_table(profile)
        return pandas.DataFrame(list(table.rows), columns=list(table.header))
    rows = [(p.text, p.length, p.records, p.cost, p.first.file, p.first.record) for p in profile.repeats]
    return pandas.DataFrame(rows, columns=["text", "length", "records", "cost", "file", "record"])
