"""The documents in an Arrow column of conversations, found for all turns at once.

This gives what `places.turn_places` gives turn by turn, and declines the rare columns where it could not.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.layouts.arrow_columns import (
    STRING_TYPES,
    NotPlainText,
    filled_strings,
    is_list_type,
    list_items,
    member_names,
    string_codes,
    taken,
)
from selfrep_sa.corpus.layouts.cells import first_prose
from selfrep_sa.corpus.layouts.places import TextField, role_of_turn
from selfrep_sa.corpus.layouts.turns import (
    CALL_KEYS,
    CONTENT_KEYS,
    MEDIA_TYPES,
    NOT_TEXT_KEYS,
    REASONING_TYPES,
    SPEAKER_KEYS,
    speaker_named,
)
from selfrep_sa.text.texts import Texts


def arrow_turn_groups(
    field: TextField, column: pa.Array, prompt_turns: I64
) -> list[tuple[str, Role, bool, Texts, I64, I64]] | None:
    """The field name, role, side flag, texts, rows and turn numbers of each group of documents, or None."""
    messages, counts = (
        list_items(column) if is_list_type(column.type) else (column, np.ones(len(column), np.int64))
    )
    if not pa.types.is_struct(messages.type):
        return None
    members = dict(zip(member_names(messages), messages.flatten(), strict=True))
    speaker_keys, content_keys = (
        [key for key in keys if key in members] for keys in (SPEAKER_KEYS, CONTENT_KEYS)
    )
    if not len(messages) or messages.null_count or len(speaker_keys) != 1 or len(content_keys) != 1:
        return None
    try:
        names, codes = _codes(members.pop(speaker_keys[0]))
        texts = {
            key: filled_strings(values, _text_members)
            for key, values in members.items()
            if not _is_number(values.type)
        }
    except NotPlainText:
        return None
    said = texts.pop(content_keys[0], None)
    calls = {key: texts.pop(key) for key in CALL_KEYS if key in texts}
    if said is None or any(first_prose(side) is not None for side in texts.values()):
        return None

    speakers = [speaker_named(name) for name in names]
    rows = np.repeat(np.arange(len(counts)), counts)
    position = np.arange(len(rows)) - offsets_of(counts)[rows]
    answer_start = np.zeros(len(counts), np.int64)
    if field.turns != "chat":
        asked = np.isin(speakers, ("user", "system"))[codes]
        np.maximum.at(answer_start, rows[asked], position[asked] + 1)
    turns = position + 1 + (prompt_turns * (answer_start == 0))[rows] * (field.turns == "answer")
    outcomes = [role_of_turn(field, speaker, after) for speaker in speakers for after in (False, True)]
    outcome_of_turn = 2 * codes + (position >= answer_start[rows])

    has_call = {key: values.lengths > 0 for key, values in calls.items()}
    present = {content_keys[0]: (said.lengths > 0) | ~np.any([*has_call.values()], axis=0), **has_call}
    groups = []
    for outcome in dict.fromkeys(outcomes):
        in_role = np.array([other == outcome for other in outcomes])[outcome_of_turn]
        for key, values in {content_keys[0]: said, **calls}.items():
            if len(own := np.flatnonzero(in_role & present[key])):
                groups.append((f"{field.name}.{key}", *outcome, taken(values, own), rows[own], turns[own]))
    return groups


def _text_members(parts: pa.StructArray) -> list[str]:
    kinds = _codes(parts.field("type"))[0] if "type" in member_names(parts) else []
    if any(str(kind).startswith(MEDIA_TYPES + REASONING_TYPES) for kind in kinds):
        raise NotPlainText
    return [key for key in member_names(parts) if key not in NOT_TEXT_KEYS]


def _codes(column: pa.Array) -> tuple[list[str | None], I64]:
    if column.type not in STRING_TYPES:
        raise NotPlainText
    return string_codes(column)


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))
