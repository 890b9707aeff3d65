"""Small corpora that repeat a lot, for property tests."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st

from selfrep_sa.corpus.documents import Documents
from selfrep_sa.index.index import Index
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS

WORD_LIST = ["a", "b", "ab", "ж", "c"]


def phrases(min_size=0, max_size=6):
    return st.lists(st.sampled_from([*WORD_LIST, "unseen"]), min_size=min_size, max_size=max_size)


@st.composite
def corpora(draw, min_size=1, max_size=7):
    """Documents pieced together from a few shared chunks, so that long repeats are common."""
    words = st.sampled_from(WORD_LIST[: draw(st.integers(1, len(WORD_LIST)))])
    chunks = draw(st.lists(st.lists(words, min_size=1, max_size=7), min_size=1, max_size=5))
    document = st.lists(st.sampled_from(chunks), min_size=1, max_size=5).map(
        lambda parts: [w for p in parts for w in p]
    )
    return draw(st.lists(document, min_size=min_size, max_size=max_size))


shard_sizes = st.sampled_from([1, 20, 50, 1 << 20])
block_sizes = st.sampled_from([1, 7, 40, 1 << 20])


def texts_of(documents):
    return [" ".join(document) for document in documents]


def index_of(documents, shard_tokens=1 << 20):
    batch = Documents("memory", "text", "text", Texts.of(texts_of(documents)), np.arange(len(documents)) + 1)
    return Index.of_batches("memory", [(0, (batch,))], WORDS, shard_tokens)


@contextmanager
def blocks_of(size):
    with patch("selfrep_sa.index.scan.blocks.BLOCK_SUFFIXES", size):
        yield


def zipf_texts(documents, length, seed=0):
    """Texts with word frequencies like a language's, a tenth of which end in the same advert."""
    random = np.random.default_rng(seed)
    texts = [" ".join(f"w{k}" for k in random.zipf(1.3, length) % 5000) for _ in range(documents)]
    return [text + ". Click here for more news." * (k % 10 == 3) for k, text in enumerate(texts)]
