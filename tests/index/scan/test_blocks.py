import brute
import numpy as np
from corpora import block_sizes, blocks_of, corpora, index_of, shard_sizes
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa.index.scan.blocks import map_blocks
from selfrep_sa.index.scan.lcp_intervals import Intervals


def iterate_blocks(index, n, **wanted):
    return [block for stretch in map_blocks(index, n, list, **wanted) for block in stretch]


def in_blocks(index, n, **wanted):
    return [
        pair
        for block in iterate_blocks(index, n, **wanted)
        for pair in zip(block.places.tolist(), block.lcp.tolist(), strict=True)
    ]


def without_idle_order(pairs, before, depth):
    """Suffixes that share `depth` tokens and all follow one word may come in any order."""
    groups = []
    for place, lcp in pairs:
        groups += [] if lcp >= depth else [[]]
        groups[-1].append((place, lcp))
    return [
        group if len({before[place] for place, _ in group}) > 1 else (group[0][1], sorted(dict(group)))
        for group in groups
    ]


@settings(max_examples=200)
@given(corpora(min_size=0), shard_sizes, block_sizes, st.integers(1, 10))
def test_blocks_are_the_sorted_order_whatever_the_shards(documents, shard_tokens, block_size, n):
    order = [*brute.sorted_suffixes(documents), (None, 0)]
    expected = [
        (p, lcp * (lcp >= n)) for k, (p, lcp) in enumerate(order[:-1]) if max(lcp, order[k + 1][1]) >= n
    ]
    with blocks_of(block_size):
        assert in_blocks(index_of(documents, shard_tokens), n) == expected


@given(corpora(), shard_sizes, block_sizes, st.integers(1, 10), st.integers(2, 4), st.booleans())
def test_blocks_hold_the_wanted_groups_and_no_others(
    documents, shard_tokens, block_size, n, least, left_maximal
):
    before = [word for document in documents for word in (object(), *document)]
    groups = []
    for place, lcp in brute.sorted_suffixes(documents):
        groups += [] if lcp >= n else [[]]
        groups[-1].append((place, lcp * (lcp >= n)))
    expected = [
        pair
        for group in groups
        if len(group) >= least and (not left_maximal or len({before[place] for place, _ in group}) > 1)
        for pair in group
    ]
    with blocks_of(block_size):
        index = index_of(documents, shard_tokens)
        found = in_blocks(index, n, min_occurrences=least, left_maximal=left_maximal)
    if left_maximal:
        found, expected = (without_idle_order(pairs, before, max(n, 8)) for pairs in (found, expected))
    assert found == expected


def test_long_duplicates_in_different_shards_merge_exactly():
    """Long enough for the merge's memo, with copies that part at different points."""
    random = np.random.default_rng(0)
    text = [f"w{k}" for k in random.integers(0, 30, 3000)]
    documents = [text, text[7:2000], [*text[:1500], "x", *text[1500:]], text, ["a"] * 900, ["a"] * 700]
    whole = in_blocks(index_of(documents), 4)
    with blocks_of(1000):
        assert in_blocks(index_of(documents, shard_tokens=1), 4) == whole


@given(corpora(), st.data())
def test_intervals_equal_brute_force(documents, data):
    for block in iterate_blocks(index_of(documents), 1):
        colours = block.documents % 3 * data.draw(st.sampled_from([1, 10_000]))
        tree, lcp = Intervals.of(block.lcp, colours), [*block.lcp.tolist(), 0]
        expected = set()
        for i, depth in enumerate(lcp):
            if depth:
                left = max(k for k in range(i) if lcp[k] < depth)
                expected.add((depth, left, min(k for k in range(i, len(lcp)) if lcp[k] < depth)))
        nodes = list(zip(tree.depth.tolist(), tree.left.tolist(), tree.right.tolist(), strict=True))[1:]
        assert sorted(nodes) == sorted(expected)
        assert tree.count_colours()[1:].tolist() == [len(set(colours[a:b])) for _, a, b in nodes]
        assert tree.least(block.places)[1:].tolist() == [block.places[a:b].min() for _, a, b in nodes]
        assert np.array_equal(tree.path_sums(tree.depth - tree.depth[tree.parent]), tree.depth)
