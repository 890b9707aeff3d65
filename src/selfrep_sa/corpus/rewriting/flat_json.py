"""Finding cuts in JSON lines without parsing them, where they lie in top-level strings as most do."""

from json.encoder import encode_basestring

import numpy as np

from selfrep_sa.base.arrays import I64, U8, Out, groups_of, is_among
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.corpus.rewriting.changes import FlatCuts, Ranges
from selfrep_sa.corpus.streams import Lines
from selfrep_sa.text.texts import encode

_QUOTE, _BACKSLASH, _COLON, _LETTER_U, _OPENER, _CLOSER = b'"\\:u{}'


def locate_cuts(lines: Lines, cuts: FlatCuts) -> dict[int, Ranges]:
    """The bytes of the block that each record loses, in the order of `cuts`.

    A record is left out if a field of it is no string, has an escape in its key, or is not standard JSON.
    """
    data, found = np.frombuffer(lines.data, np.uint8), np.empty((len(cuts.records), 2), np.int64)
    for field, own in groups_of(cuts.fields):
        key = np.frombuffer(encode(encode_basestring(cuts.keys[field])), np.uint8)
        edges = np.stack([cuts.starts[own], cuts.ends[own]], axis=1)
        _locate(data, lines.offsets, key, (cuts.records[own] - lines.first).repeat(2), edges.reshape(-1))
        found[own] = edges
    located = ~is_among(cuts.records, cuts.records[(found < 0).any(axis=1)])
    by_record: dict[int, Ranges] = {}
    for record, start, end in zip(cuts.records[located].tolist(), *found[located].T.tolist(), strict=True):
        by_record.setdefault(record, []).append((start, end))
    return by_record


@helper
def _value_of(line: U8, key: U8) -> int:
    """Where the content of the string under the last top-level `key` starts, or -1."""
    found, depth, at = -1, 0, 0
    is_key = is_wanted = False
    while at < len(line):
        byte, start = line[at], at
        at += 1
        if byte == _QUOTE:
            is_standard = True
            while at < len(line) and line[at] != _QUOTE:
                is_standard &= line[at] >= 32
                at += 2 if line[at] == _BACKSLASH else 1
            at += 1
            if is_wanted and is_standard:
                found = start + 1
            is_wanted, is_key = False, depth == 1 and at - start == len(key) and at <= len(line)
            for offset in range(len(key) if is_key else 0):
                is_key &= line[start + offset] == key[offset]
        elif byte == _COLON and is_key:
            found, is_wanted, is_key = -1, True, False
        elif byte > 32:
            depth += (byte | 32 == _OPENER) - (
                byte | 32 == _CLOSER
            )  # [ and ] differ from { and } in that bit.
            is_wanted = is_key = False
    return found


@helper
def _code_unit(line: U8, at: int) -> int:
    """The number in the escape \\uXXXX at `at`, or -1 if there is none."""
    if at + 6 > len(line) or line[at] != _BACKSLASH or line[at + 1] != _LETTER_U:
        return -1
    code = 0
    for digit in line[at + 2 : at + 6]:
        code = 16 * code + (as_int(digit) & 15) + 9 * (digit > 57)
    return code


@kernel
def _locate(data: U8, line_starts: I64, key: U8, rows: I64, offsets: Out[I64]) -> None:
    """Turn ascending offsets in the decoded value of `key`, in the lines `rows`, into offsets in `data`.

    The bytes of the value before `at` decode to `decoded` bytes. The cost is linear in those lines.
    """
    at = decoded = 0
    for number in range(len(rows)):
        line = data[line_starts[rows[number]] : line_starts[rows[number] + 1]]
        if number == 0 or rows[number] != rows[number - 1]:
            at, decoded = _value_of(line, key), 0
        while 0 <= at < len(line) and decoded < offsets[number] and line[at] != _QUOTE:
            if line[at] != _BACKSLASH:
                at, decoded = at + 1, decoded + 1
                continue
            code, next_code = _code_unit(line, at), _code_unit(line, at + 6)
            if code < 0:
                at, decoded = at + 2, decoded + 1
            elif code >> 10 == 0xD800 >> 10 and next_code >> 10 == 0xDC00 >> 10:
                at, decoded = at + 12, decoded + 4
            else:
                at, decoded = at + 6, decoded + 1 + (code >= 0x80) + (code >= 0x800)
        offsets[number] = line_starts[rows[number]] + at if at >= 0 and decoded == offsets[number] else -1
