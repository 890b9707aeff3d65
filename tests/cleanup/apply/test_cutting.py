import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.cleanup.apply.cutting import widen
from selfrep_sa.text.texts import Texts, encode


def widened_by_rule(text, spans):
    """The rule as it is stated, on characters."""
    runs = []
    for start, end in spans:
        if runs and not text[runs[-1][-1][1] : start].strip():
            runs[-1][-1][1] = start
            runs[-1].append([start, end])
        else:
            runs.append([[start, end]])
    for run in runs:
        head, tail = text[: run[0][0]], text[run[-1][1] :]
        before, after = head[len(head.rstrip()) :], tail[: len(tail) - len(tail.lstrip())]
        if not tail.strip() or (
            head.strip() and (after.count("\n"), not before) > (before.count("\n"), False)
        ):
            run[0][0] -= len(before)
        else:
            run[-1][1] += len(after)
    return [span for run in runs for span in run]


CHARACTERS = st.text("aé…😀\ud83d \n\n\xa0\u3000\u2028", max_size=4)


@given(st.lists(st.lists(st.tuples(CHARACTERS.filter(bool), st.booleans()), max_size=6), max_size=4))
def test_widening_equals_the_rule(documents):
    texts, cuts, expected = [], [], []
    for number, parts in enumerate(documents):
        text, spans = "", []
        for part, is_cut in parts:
            spans += [(len(text), len(text) + len(part))] * is_cut
            text += part
        texts.append(text)
        cuts += [(number, *(len(encode(text[:edge])) for edge in span)) for span in spans]
        expected += [
            [*(len(encode(text[:edge])) for edge in span), *span] for span in widened_by_rule(text, spans)
        ]
    assert widen(Texts.of(texts), *np.array(cuts, np.int64).reshape(-1, 3).T).tolist() == expected


def test_white_space_is_what_python_takes_for_it():
    characters = [*map(chr, range(0x3100)), "\ufeff", chr(sys.maxunicode)]
    numbers = np.arange(len(characters))
    widened = widen(
        Texts.of(f"x{character}y" for character in characters), numbers, numbers * 0, numbers * 0 + 1
    )
    assert (widened[:, 3] == 2).tolist() == [character.isspace() for character in characters]
