"""A stored index as a table."""

from selfrep_sa.index.store.opening import IndexInfo
from selfrep_sa.views.tables import Exhibit

_SOURCES_SHOWN = 5


def info_exhibit(info: IndexInfo) -> Exhibit:
    more = len(info.sources) - _SOURCES_SHOWN
    notes = [
        f"Shards: {info.shards:,}. Size: {info.bytes / 1e6:,.1f} MB. Format: {info.format}. "
        f"Tokenizer: {info.tokenizer} ({info.tokenizer_revision}).",
        f"From {', '.join(info.sources[:_SOURCES_SHOWN])}" + (f" and {more:,} more" if more > 0 else ""),
    ]
    rows = [(role.role, role.documents, role.blank_documents, role.tokens) for role in info.roles]
    return Exhibit(f"Index {info.path}", ["Role", "Documents", "Blank, skipped", "Tokens"], rows, notes)
