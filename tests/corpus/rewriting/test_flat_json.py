import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.corpus.rewriting.changes import FlatCuts
from selfrep_sa.corpus.rewriting.flat_json import locate_cuts
from selfrep_sa.corpus.streams import Lines
from selfrep_sa.text.texts import encode

CHARACTERS = [
    "a",
    "é",
    "😀",
    "{",
    ":",
    '\\"',
    "\\\\",
    "\\/",
    "\\n",
    "\\u0041",
    "\\u00E9",
    "\\u4e2d",
    "\\uD83D\\ude00",
    "\\ud83d",
]
OTHERS = ['"a": "text"', '"b": {"text": "x"}', '"c": ["text", {}]', '"text": "earlier"', '"d":"\\"text\\": "']
LINES = st.tuples(
    st.lists(st.sampled_from(OTHERS), max_size=3),
    st.lists(st.tuples(st.sampled_from(CHARACTERS), st.booleans()), max_size=6),
    st.lists(st.sampled_from(OTHERS[:3]), max_size=2),
)


def located(lines, cuts):
    block = Lines.of("a.jsonl", "".join(lines).encode(), 1, b"\n")
    records, starts, ends = np.array(cuts, np.int64).reshape(-1, 3).T
    return locate_cuts(block, FlatCuts({0: "text"}, records, records * 0, starts, ends))


@given(st.lists(LINES, min_size=1, max_size=4))
def test_cuts_are_found_where_the_characters_were_written(made):
    lines, cuts, expected = [], [], {}
    for record, (before, characters, after) in enumerate(made, 1):
        line, decoded = "{" + "".join(member + ", " for member in before) + '"text" : "', 0
        for character, is_cut in characters:
            start, size = len("".join([*lines, line]).encode()), len(encode(json.loads(f'"{character}"')))
            if is_cut:
                cuts.append((record, decoded, decoded + size))
                expected.setdefault(record, []).append((start, start + len(character.encode())))
            line, decoded = line + character, decoded + size
        lines.append(line + '"' + "".join("," + member for member in after) + "}\n")
    assert located(lines, cuts) == expected


def test_what_is_no_plain_string_is_left_to_the_parser():
    values = ['["abc"]', '"a\tc"', '"a"', '"abc", "text": 1234', '"abc"']
    lines = [f'{{"text": {value}}}\n' for value in values] + ['{"te\\u0078t": "abc"}']
    assert list(located(lines, [(record, 0, 3) for record in range(1, 7)])) == [5]
