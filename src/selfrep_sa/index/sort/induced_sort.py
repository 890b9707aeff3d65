"""Suffix sorting by induction (SA-IS; Nong, Zhang and Chan), in linear time however the text repeats.

A suffix is *rising* if it sorts before the next one. A *valley* is a rising suffix after one that is not.
The order of the valleys gives the order of all the rest, and they are at most half of the text.

Libraries such as pydivsufsort sort bytes, which for integers takes about twice as long.
"""

import numpy as np

from selfrep_sa.base.arrays import U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel, prefetch

_LOOK_AHEAD = 24


def induced_sort(text: U32, alphabet: int) -> U32:
    """The suffix array of `text`, whose symbols are below `alphabet` < 2**31. Spends `text`."""
    valleys, ends = np.empty(len(text) // 2 + 1, np.uint32), np.zeros(alphabet + 1, np.uint32)
    valleys = valleys[_classify(text, ends[1:], valleys) :]
    np.cumsum(ends, out=ends)

    def induce(seeds: U32) -> U32:
        order = np.zeros(len(text), np.uint32)
        _induce(text, ends, ends[1:].copy(), seeds, order)
        return order

    if len(valleys) > 1:
        names = np.empty(len(text) // 2 + 1, np.uint32)
        distinct = _name_valleys(text, induce(valleys), names)
        names = names[valleys >> 1]
        valleys = valleys[np.argsort(names) if distinct == len(names) else induced_sort(names, distinct)]
        del names
    return induce(valleys)


@kernel
def _classify(text: Out[U32], counts: Out[U32], valleys: Out[U32]) -> int:
    """Give each symbol a low bit that says whether its suffix rises. The valleys fill `valleys[result:]`."""
    first, following, rises = len(valleys), -1, False
    for at in range(len(text) - 1, -1, -1):
        prefetch(counts, text[max(at - _LOOK_AHEAD, 0)])
        symbol, next_rises = as_int(text[at]), rises
        rises = (symbol < following) | ((symbol == following) & rises)
        valleys[first - 1] = at + 1
        first -= next_rises & (not rises)
        counts[symbol] += 1
        text[at], following = symbol << 1 | rises, symbol
    return first


@helper
def _look_ahead(text: U32, cursors: U32, order: U32, rank: int, step: int) -> None:
    if 0 <= rank + 2 * step < len(order):
        prefetch(text, as_int(order[np.uint64(rank + 2 * step)]) - 1)
        prefetch(cursors, text[np.uint64(max(as_int(order[np.uint64(rank + step)]) - 1, 0))] >> 1)


@kernel
def _induce(text: U32, bounds: U32, cursors: Out[U32], valleys: U32, order: Out[U32]) -> None:
    """From the valleys place the falling suffixes, then from those the rising ones.

    With the valleys in any order, it sorts the stretches from each valley to the next. An empty place holds
    0, which induces nothing.
    """
    for k in range(len(valleys) - 1, -1, -1):
        prefetch(text, valleys[max(k - _LOOK_AHEAD, 0)])
        symbol = text[valleys[k]] >> 1
        cursors[symbol] -= 1
        order[cursors[symbol]] = valleys[k]
    for rising in range(2):
        for symbol in range(len(cursors)):
            cursors[symbol] = bounds[symbol + rising]
        if not rising:
            order[cursors[text[-1] >> 1]] = len(text) - 1
            cursors[text[-1] >> 1] += 1
        step = 1 - 2 * rising
        for rank in range(rising * (len(order) - 1), -1 if rising else len(order), step):
            _look_ahead(text, cursors, order, rank, step * _LOOK_AHEAD)
            # Where nothing is induced, the entry is written back to its own place: no branch to miss.
            at = as_int(order[np.uint64(rank)])
            before = text[np.uint64(max(at - 1, 0))]
            induces = as_int((at > 0) & (before & 1 == rising))
            cursor = as_int(cursors[before >> 1])
            cursors[before >> 1] = cursor + step * induces
            order[np.uint64(rank + (cursor - rising - rank) * induces)] = at - induces


@helper
def _is_valley(text: U32, at: int) -> bool:
    return at > 0 and text[at] & 1 > text[at - 1] & 1


@kernel
def _name_valleys(text: U32, order: U32, names: Out[U32]) -> int:
    """Number the distinct stretches from a valley to the next in sorted order, at half their position."""
    distinct, last = 0, len(text)
    for rank in range(len(order)):
        prefetch(text, order[min(rank + _LOOK_AHEAD, len(order) - 1)])
        at = as_int(order[rank])
        if _is_valley(text, at):
            length, same = 0, False
            while (
                not same and max(at, last) + length < len(text) and text[at + length] == text[last + length]
            ):
                same = length > 0 and _is_valley(text, at + length)
                length += 1
            distinct += not same
            names[at >> 1], last = distinct - 1, at
    return distinct
