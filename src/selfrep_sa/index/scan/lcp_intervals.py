"""The LCP intervals of a block: a tree with a node for each span that is followed by more than one token."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Bool, Out
from selfrep_sa.base.jit import as_int, kernel, prefetch

ROOT = 0

_MAX_COLOURS_PER_SUFFIX = 64  # Past this, numbering the colours afresh is cheaper than a table of all.
_LOOK_AHEAD = 16


@dataclass(frozen=True, eq=False)
class Intervals:
    """Node `v` is the `depth[v]` tokens that suffixes `left[v]:right[v]` share.

    Each suffix has a colour, such as its document, so that the distinct colours under a node can be counted.
    """

    depth: I64
    left: I64
    right: I64
    parent: I64
    children_first: I64
    """Every node but the root, each before its parent."""
    node_of: I64
    """For each suffix, the deepest node that holds it."""
    shared_with_last: I64
    """For each suffix, the deepest node that also holds the last suffix of its colour; else the root."""

    @classmethod
    def of(cls, lcp: U32, colours: I64) -> Intervals:
        """Build the tree in one pass with a stack, O(n log depth). The nodes do not depend on the colours."""
        size, largest = len(lcp), colours.max(initial=0)
        if largest > _MAX_COLOURS_PER_SUFFIX * size:
            colours, largest = np.unique(colours, return_inverse=True)[1], size
        depth, left, right, parent, order, node_of, shared, stack = np.empty((8, size + 1), np.int64)
        last = np.zeros(largest + 1, np.uint32)
        nodes = _build(lcp, colours, last, stack, depth, left, right, parent, order, node_of, shared)
        tree = depth[:nodes], left[:nodes], right[:nodes], parent[:nodes], order[: nodes - 1]
        return cls(*tree, node_of[:size], shared[:size])

    def count_colours(self, longer_than: I64 | None = None, among: Bool | None = None) -> I64:
        """The distinct colours under each node, by Hui's method.

        Each suffix counts once, and is cancelled from the node up where it meets the last one of its colour.
        With `longer_than`, a suffix counts only in nodes deeper than its own entry. With `among`, only
        those suffixes count; a colour must be wholly among them or not at all.
        """
        cancel_at = self.shared_with_last
        if longer_than is not None:
            floor = self.node_of.copy()
            level, jump = np.zeros((2, len(self.depth)), np.int64)
            _climb(self.children_first, self.parent, self.depth, longer_than, level, jump, floor)
            cancel_at = np.where(self.depth[floor] > self.depth[cancel_at], floor, cancel_at)
        counted = slice(None) if among is None else among
        counts = np.zeros(len(self.depth), np.int64)
        _count_below(self.children_first, self.parent, self.node_of[counted], cancel_at[counted], counts)
        return counts

    def are_maximal(self, previous: U32, nodes: I64) -> Bool:
        """Which of the nodes are maximal repeats: their suffixes do not all follow one `previous` token.

        A 0 is a document's start, which is unlike any other.
        """
        changes = np.cumsum((previous != np.roll(previous, 1)) | (previous == 0))
        return (self.depth[nodes] > 0) & (changes[self.right[nodes] - 1] > changes[self.left[nodes]])

    def least(self, values: I64) -> I64:
        """For each node, the least of its suffixes' values."""
        least = np.full(len(self.depth), np.iinfo(np.int64).max)
        _least_below(
            self.children_first, self.parent, self.node_of, np.ascontiguousarray(values, np.int64), least
        )
        return least

    def path_sums(self, weights: I64) -> I64:
        """For each node, the sum of the weights from below the root down to it."""
        sums = weights.copy()
        sums[ROOT] = 0
        _sum_down(self.children_first, self.parent, sums)
        return sums


@kernel
def _build(
    lcp: U32,
    colours: I64,
    last: Out[U32],
    stack: Out[I64],
    depth: Out[I64],
    left: Out[I64],
    right: Out[I64],
    parent: Out[I64],
    children_first: Out[I64],
    node_of: Out[I64],
    shared: Out[I64],
) -> int:
    """The stack holds the nodes that contain suffix `i`, so any shared with an earlier suffix is on it.

    `last` holds, for each colour, its last suffix plus one. O(n log depth).
    """
    stack[0] = depth[ROOT] = left[ROOT] = parent[ROOT] = ROOT
    right[ROOT] = len(lcp)
    nodes, closed, top = 1, 0, 0
    for i in range(len(lcp)):
        next_shared = as_int(lcp[i + 1]) if i + 1 < len(lcp) else 0
        if next_shared > depth[stack[top]]:
            top += 1
            stack[top], depth[nodes], left[nodes] = nodes, next_shared, i
            nodes += 1
        node_of[i] = stack[top]

        prefetch(last, colours[min(i + _LOOK_AHEAD, len(lcp) - 1)])
        twin, last[colours[i]] = as_int(last[colours[i]]) - 1, i + 1
        low, high = 0, top if top and twin >= left[stack[1]] else 0
        while low < high:
            middle = (low + high + 1) >> 1
            if left[stack[middle]] <= twin:
                low = middle
            else:
                high = middle - 1
        shared[i] = stack[low]

        while depth[stack[top]] > next_shared:
            node = children_first[closed] = stack[top]
            closed += 1
            right[node] = i + 1
            if depth[stack[top - 1]] < next_shared:
                stack[top], depth[nodes], left[nodes] = nodes, next_shared, left[node]
                nodes += 1
            else:
                top -= 1
            parent[node] = stack[top]
    return nodes


@kernel
def _count_below(children_first: I64, parent: I64, added: I64, cancelled: I64, counts: Out[I64]) -> None:
    """Add one and cancel one for each suffix, then sum from the leaves up. O(n)."""
    for i in range(len(added)):
        counts[added[i]] += 1
        counts[cancelled[i]] -= 1
    for node in children_first:
        counts[parent[node]] += counts[node]


@kernel
def _least_below(children_first: I64, parent: I64, node_of: I64, values: I64, least: Out[I64]) -> None:
    """Take each suffix's value to its node, then take minima from the leaves up. O(n)."""
    for i in range(len(node_of)):
        least[node_of[i]] = min(least[node_of[i]], values[i])
    for node in children_first:
        least[parent[node]] = min(least[parent[node]], least[node])


@kernel
def _sum_down(children_first: I64, parent: I64, values: Out[I64]) -> None:
    """A parent's sum is complete before its children read it. O(nodes)."""
    for i in range(len(children_first) - 1, -1, -1):
        values[children_first[i]] += values[parent[children_first[i]]]


@kernel
def _climb(
    children_first: I64,
    parent: I64,
    depth: I64,
    limits: I64,
    level: Out[I64],
    jump: Out[I64],
    nodes: Out[I64],
) -> None:
    """Move each node up until it is no deeper than its limit, in O(log n) by skew-binary jump pointers."""
    for i in range(len(children_first) - 1, -1, -1):
        node = children_first[i]
        above = parent[node]
        level[node] = level[above] + 1
        even = level[above] - level[jump[above]] == level[jump[above]] - level[jump[jump[above]]]
        jump[node] = jump[jump[above]] if even else above
    for i in range(len(nodes)):
        while depth[nodes[i]] > limits[i]:
            nodes[i] = jump[nodes[i]] if depth[jump[nodes[i]]] > limits[i] else parent[nodes[i]]
