"""Seeded text with a language's word frequencies, stock phrases, boilerplate and copied passages."""

from functools import cache
from itertools import count, pairwise

import numpy as np

from selfrep_sa.base.arrays import offsets_of
from selfrep_sa.text.texts import Texts

LATIN = "etaoinshrdlcumwfgypb"
CYRILLIC = "оеаинтсрвлкмдпуяыгзб"

_WORDS = 400_000
# How many there are of each kind of unit, their least and most words, and their share of the units drawn.
_KINDS = ((600_000, 2, 6, 0.12), (3000, 8, 25, 0.0004), (4000, 100, 400, 0.00004))
_ARTICLE_WORDS = 1000


def _zipf(size, exponent):
    weights = (np.arange(size) + 2.7) ** -exponent
    return weights / weights.sum()


@cache
def _language(alphabet):
    """Words and longer units, each with its space; the words in each; and their cumulative chances."""
    random = np.random.default_rng(0)
    lengths = (2 + np.log2(np.arange(_WORDS) + 2) * random.uniform(0.2, 0.5, _WORDS)).astype(int)
    letters = "".join(random.choice(list(alphabet), lengths.sum()))
    starts = offsets_of(lengths).tolist()
    words = Texts.of(
        letters[a:b] + (". " if k % 17 == 5 else " ") for k, (a, b) in enumerate(pairwise(starts))
    )
    frequency = _zipf(_WORDS, 1.2)
    units, sizes, chances = [words], [np.ones(_WORDS, int)], [frequency]
    for number, least, most, share in _KINDS:
        sizes.append(random.integers(least, most + 1, number))
        spelled = words.take(random.choice(_WORDS, sizes[-1].sum(), p=frequency))
        units.append(Texts(spelled.data, spelled.offsets[offsets_of(sizes[-1])]))
        chances.append(share * _zipf(number, 0.8))
    cumulative = np.cumsum(np.concatenate(chances))
    return Texts.concatenate(units), np.concatenate(sizes), cumulative / cumulative[-1]


def _batch(documents, length, seed, alphabet):
    """The documents, and the number of words in them."""
    units, sizes, cumulative = _language(alphabet)
    random = np.random.default_rng(seed)
    counts = np.maximum(1, (random.uniform(0.5, 1.5, documents) * length / 1.35).astype(int))
    drawn = random.permutation(np.searchsorted(cumulative, np.sort(random.random(counts.sum()))))
    spelled = units.take(drawn)
    return Texts(spelled.data, spelled.offsets[offsets_of(counts)]), int(sizes[drawn].sum())


def texts(documents, length, seed=1, alphabet=LATIN):
    """`documents` texts of about `length` words."""
    return [text.rstrip() for text in _batch(documents, length, seed, alphabet)[0]]


def write_corpus(path, tokens, alphabet=LATIN):
    """JSONL with `id` and `text`, and at least `tokens` words."""
    numbers = count()
    with path.open("w", encoding="utf-8") as file:
        for seed in count(1000):
            batch, words = _batch(500, _ARTICLE_WORDS, seed, alphabet)
            file.writelines(f'{{"id": "g{next(numbers)}", "text": "{text}"}}\n' for text in batch)
            tokens -= words
            if tokens <= 0:
                return
