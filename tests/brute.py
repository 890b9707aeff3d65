"""Brute-force twins: the definitions, written as plainly as possible. Documents are lists of tokens."""

import math
import re
from collections import defaultdict

from unicode_rule import character_class, folded


def word_spans(text):
    text = re.sub("<n>|<q>|<s>|</s>|<pad>", lambda tag: " " * len(tag[0]), text)
    kinds = "".join(character_class(character)[0] for character in text).replace("i", "m")
    return [match.span() for match in re.finditer("am*|w[wm]*", kinds)]


def words(text):
    return [folded(text[start:end]) for start, end in word_spans(text)]


def common_prefix(a, b):
    return next((k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def sorted_suffixes(documents):
    """(place, LCP with the one before) of each suffix. A document's end takes a place."""
    suffixes, place = [], 0
    for document in documents:
        suffixes += [(document[start:], place + start) for start in range(len(document))]
        place += len(document) + 1
    suffixes.sort()
    return [(p, common_prefix(s, suffixes[k - 1][0]) if k else 0) for k, (s, p) in enumerate(suffixes)]


def occurrences(documents, phrase):
    """(document, start) of each."""
    return [
        (number, start)
        for number, document in enumerate(documents)
        for start in range(len(document) - len(phrase) + 1)
        if phrase and list(document[start : start + len(phrase)]) == list(phrase)
    ]


def df(documents, phrase):
    return len({number for number, _ in occurrences(documents, phrase)})


def longest_matches(documents, text):
    suffixes = [document[start:] for document in documents for start in range(len(document))]
    return [max((common_prefix(text[start:], s) for s in suffixes), default=0) for start in range(len(text))]


def spans(documents, n):
    """Every span of n tokens or more, with its (document, start) pairs."""
    found = defaultdict(list)
    for number, document in enumerate(documents):
        for start in range(len(document)):
            for end in range(start + n, len(document) + 1):
                found[tuple(document[start:end])].append((number, start))
    return found


def equation_1(documents, holders, n):
    sums = [0] * len(documents)
    for places in spans(documents, n).values():
        having = {number for number, _ in places}
        count = len({holders[number] for number in having})
        for number in having:
            sums[number] += count if count >= 2 else 0
    return [math.log(1 + total) for total in sums]


def diversity(documents, n):
    ngrams = [{tuple(d[start : start + n]) for start in range(len(d) - n + 1)} for d in documents]
    others = [sum(sum(ngram in other for other in ngrams) - 1 for ngram in own) for own in ngrams]
    return sum(math.log(1 + count) for count in others) / len(documents)


def maximal_repeats(documents, holders):
    """{span: (df, occurrences)}"""
    found = {}
    for span, places in spans(documents, 4).items():
        before = {documents[d][start - 1] if start else object() for d, start in places}
        after = {(documents[d] + [object()])[start + len(span)] for d, start in places}
        count = len({holders[number] for number, _ in places})
        if count >= 2 and len(before) > 1 and len(after) > 1:
            found[span] = count, len(places)
    return found


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (x != y)))
    return row[-1]


def near_spans(documents, phrase, most):
    """(document, start, length, edits) of every span within `most` edits."""
    return [
        (number, start, length, edits)
        for number, document in enumerate(documents)
        for start in range(len(document))
        for length in range(len(phrase) - most, min(len(phrase) + most, len(document) - start) + 1)
        if (edits := edit_distance(phrase, document[start : start + length])) <= most
    ]
