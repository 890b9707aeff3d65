"""Page furniture: the menus, teasers and footers around the main text of a scraped page.

Only structure is used: how long a line is, whether it ends in a stop, how many documents have it (with
numbers masked), and how far it is from the body. So it works alike in every language.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import (
    F64,
    I64,
    U8,
    Bool,
    Out,
    concatenated_ranges,
    distinct,
    groups_of,
    is_among,
    offsets_of,
)
from selfrep_sa.base.jit import helper, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.cleanup.find.page_lines import (
    MENU_LINES,
    count_between,
    is_prose,
    lines_of_likely_pages,
    menu_windows,
    menus_of,
    runs_of,
)
from selfrep_sa.cleanup.find.repeats import MIN_HOLDERS
from selfrep_sa.cleanup.find.training_data import TrainingData, read_spans
from selfrep_sa.cleanup.proposals import CUT, Proposal, Table, cuts_of, table_of
from selfrep_sa.text.near_duplicates import NONE

SCRAPED_SHARE = 0.2
"""A corpus is taken for scraped pages if this share of its records have a body and a site's menu."""
MANY_LINES = 30
"""A page whose site has no other in the corpus is known by having this many lines that are not prose."""

# A line of this many words may be a headline, and one of fewer than this many may be a teaser.
_HEADLINE, _TEASER = 4, 20
# A body gains the words of a line of prose, and loses this much for any other line, or half if it is unique.
_PENALTY = 9.0
_SHARED_MENU_LINES = 2
_SURE_BODY = 40.0
_SECOND_BODY = 0.3
# Lines this close to the body may be its title, byline or closing list.
_LINES_BEFORE, _LINES_AFTER, _LINES_AROUND_OTHERS = 8, 16, 2
# A story's lines may be in fewer documents than this, because several sites carry it.
_SYNDICATED = 10
_MAX_BODIES = 100
_SHOWN_BYTES = 600
# Where a line lies. A body that the strict scores chose is taken; no other body can then hold its lines.
_AWAY, _NEAR, _BODY, _TAKEN = range(4)
_RUN = np.dtype([*CUT.descr, ("key", np.int64), ("count", np.int64)])


@dataclass(frozen=True, eq=False)
class Furniture:
    """The runs of lines to cut, in the order of the text, and the rows that list them."""

    pages: int
    """How many documents are pages, or 0 if the corpus is not judged to be scraped."""
    cuts: Table
    proposals: list[Proposal]


def find_furniture(data: TrainingData) -> Furniture:
    everything = np.arange(data.index.documents)
    eligible = np.flatnonzero(data.editable & ~data.has_role(everything, "target"))
    batches = lines_of_likely_pages(data, eligible)
    original = (data.duplicates.same_text == NONE)[data.records.of_document]
    shared = _Counts(thread_map(partial(_keys_once, original), batches), 2)
    menus = _Counts(thread_map(lambda lines: _keys_once(original, menu_windows(lines)), batches), 2)
    laid_out = thread_map(lambda lines: _Layout.of(lines, shared, menus), batches)
    pages = sum(layout.pages for layout in laid_out)
    if pages < MIN_HOLDERS:
        return Furniture(0, np.zeros(0, CUT), [])
    in_bodies = _Counts(thread_map(lambda layout: layout.body_keys(original), laid_out), 1)
    runs = np.concatenate(thread_map(lambda layout: layout.furniture(shared, in_bodies), laid_out))
    records = len(distinct(data.records.of_document[eligible]))
    scraped = sum(layout.pages_of_sites for layout in laid_out) >= max(MIN_HOLDERS, SCRAPED_SHARE * records)
    return Furniture(pages * scraped, cuts_of(runs), list(_proposals(data, runs, scraped)))


class _Counts:
    """How often each key occurs in some arrays. A key that occurs less than `least` times counts as 0."""

    def __init__(self, parts: list[I64], least: int):
        keys = np.concatenate([np.empty(0, np.int64), *parts])
        keys.sort()
        often = distinct(keys[least - 1 :][keys[least - 1 :] == keys[: max(len(keys) - least + 1, 0)]])
        self._counts = np.append(keys.searchsorted(often, "right") - keys.searchsorted(often), 0)
        self._keys = np.append(often, np.iinfo(np.int64).max)

    def of(self, keys: I64) -> I64:
        # Searching for the keys in their order misses the cache far less often.
        order, found = np.argsort(keys), np.empty(len(keys), np.int64)
        found[order] = self._keys.searchsorted(keys[order])
        return self._counts[found] * (self._keys[found] == keys)


@dataclass(frozen=True, eq=False)
class _Layout:
    """The lines of some documents. `zones` says how each line lies to its page's body."""

    lines: Table
    zones: U8
    on_page: Bool
    sure: Bool
    """Whether the line's page has a body that is long enough to trust."""
    pages: int
    pages_of_sites: int
    """How many of them have some prose, and a menu that another has line for line."""

    @classmethod
    def of(cls, lines: Table, shared: _Counts, menus: _Counts) -> _Layout:
        counts, windows = shared.of(lines["key"]), menu_windows(lines)
        bounds = np.flatnonzero(np.diff(lines["document"], prepend=-1, append=-1))
        documents = lines["document"][bounds[:-1]]
        # The items of recipes and packing lists recur too, but not in one order, and there are fewer of them.
        of_site = is_among(documents, distinct(windows["document"][menus.of(windows["key"]) >= 2]))
        first, last = menus_of(lines)
        owners = bounds.searchsorted(first, "right") - 1
        long = count_between(~is_prose(lines), bounds[:-1], bounds[1:]) >= MANY_LINES
        known = np.bincount(owners, count_between(counts >= 2, first, last), len(documents))
        pages = of_site | (long & (known >= _SHARED_MENU_LINES))
        prose, length = is_prose(lines), lines["length"].astype(np.float64)
        scores = np.where(prose, length * (counts < MIN_HOLDERS), -_PENALTY / np.where(counts >= 2, 1, 2))
        zones, bodies = np.zeros(len(lines), np.uint8), np.empty(len(bounds) - 1)
        _find_bodies(scores, np.where(prose, length, -_PENALTY), bounds, zones, bodies)
        on_page, sure = (np.repeat(flags, np.diff(bounds)) for flags in (pages, bodies >= _SURE_BODY))
        return cls(lines, zones, on_page, sure, int(pages.sum()), int((of_site & (bodies > 0)).sum()))

    def body_keys(self, original: Bool) -> I64:
        return _keys_once(original, self.lines[(self.zones >= _BODY) & is_prose(self.lines)])

    def furniture(self, shared: _Counts, in_bodies: _Counts) -> Table:
        """The runs of lines to cut, each with the key and the count of the line that costs the most words."""
        lines, zones = self.lines, self.zones
        counts, as_body = shared.of(lines["key"]), in_bodies.of(lines["key"])
        prose, length, few = is_prose(lines), lines["length"], counts < _SYNDICATED
        carried_story = (zones >= _BODY) & prose & (2 * as_body >= counts) & few
        # A headline recurs too, in the lists of links on other pages.
        headline = (zones == _NEAR) & ~prose & (length >= _HEADLINE) & few
        cut = (counts >= MIN_HOLDERS) & ~carried_story & ~headline
        cut |= (counts >= 2) & np.where(zones == _AWAY, as_body == 0, (zones == _NEAR) & (length < _HEADLINE))
        teaser = (length < _TEASER) & ~np.roll(prose, 1) & ~np.roll(prose, -1)
        first, last = runs_of(lines, (zones == _AWAY) & (cut | ~prose | teaser) & self.sure)
        cut |= _covered(first, last, last - first >= MENU_LINES, len(lines)) & (length < _TEASER)
        title = (np.diff(lines["document"], prepend=-1) != 0) & (counts < MIN_HOLDERS)
        first, last = runs_of(lines, cut & self.on_page & ~title)
        words = offsets_of(lines["words"])
        # Long common lines tell one site from another, where every site has "Home".
        weights = np.where(counts >= MIN_HOLDERS, lines["words"].astype(np.int64) * counts, 0)
        telling = _heaviest(weights, first, last)
        return table_of(
            _RUN,
            document=lines["document"][first],
            start=lines["start"][first],
            end=lines["end"][last - 1],
            words=words[last] - words[first],
            key=lines["key"][telling],
            count=counts[telling],
        )


def _proposals(data: TrainingData, runs: Table, scraped: bool) -> Iterator[Proposal]:
    """A row for the runs with the same costliest line, and one for all that have no common line."""
    keys = np.where(runs["count"] >= MIN_HOLDERS, runs["key"], 0)
    groups = [runs[members] for _, members in groups_of(np.unique(keys, return_inverse=True)[1])]
    texts = read_spans(data.index, np.array([*map(_typical, groups)], _RUN), _SHOWN_BYTES)
    for own, text in zip(groups, texts, strict=True):
        if (count := own["count"].max()) >= MIN_HOLDERS:
            reason = (
                f"a line that {count:,} documents have, and its neighbours that are not a page's main text"
            )
        else:
            reason = "short or recurring lines of web pages, outside the main text"
        reason += "" if scraped else "; but few documents of this corpus look like web pages"
        yield Proposal("furniture", "cut" if scraped else "review", text, reason, cuts_of(own))


def _typical(runs: Table) -> Table:
    """The run that has the median word, if the runs are sorted by size."""
    by_size = runs[np.argsort(runs["words"], kind="stable")]
    return by_size[np.cumsum(by_size["words"]).searchsorted(by_size["words"].sum() / 2)]


def _keys_once(original: Bool, lines: Table) -> I64:
    """The key of each different line of each document, except of documents that are copies."""
    counted = original[lines["document"]]
    keys, pairs = lines["key"][counted], (lines["key"] + lines["document"])[counted]
    order = np.argsort(pairs)
    return keys[order[np.append(True, np.diff(pairs[order]) != 0)[: len(order)]]]


def _heaviest(weights: I64, first: I64, last: I64) -> I64:
    """The line with the highest weight in each run."""
    members = concatenated_ranges(first, last - first)
    order = np.lexsort((-weights[members], np.repeat(first, last - first)))
    return members[order[offsets_of(last - first)[:-1]]]


def _covered(first: I64, last: I64, chosen: Bool, size: int) -> Bool:
    steps = np.bincount(first[chosen], minlength=size + 1) - np.bincount(last[chosen], minlength=size + 1)
    return np.cumsum(steps[:-1]) > 0


@helper
def _densest(scores: F64, zones: U8, first: int, last: int) -> tuple[int, int, float]:
    """The stretch of lines with the highest sum, by Kadane's method, among those that no body has taken."""
    best, best_start, best_end, total, start = 0.0, first, first, 0.0, first
    for line in range(first, last):
        total += scores[line]
        if total <= 0 or zones[line] == _TAKEN:
            total, start = 0.0, line + 1
        elif total > best:
            best, best_start, best_end = total, start, line + 1
    return best_start, best_end, best


@helper
def _mark(zones: U8, start: int, end: int, zone: int, first: int, last: int, before: int, after: int) -> None:
    if end > start:
        for line in range(max(first, start - before), min(last, end + after)):
            zones[line] = max(zones[line], zone if start <= line < end else _NEAR)


@kernel
def _find_bodies(scores: F64, lenient: F64, bounds: I64, zones: Out[U8], bodies: Out[F64]) -> None:
    """Mark each page's body, and every other stretch that is nearly as dense. Each takes one linear pass.

    A page without a sure body may carry a story that many others have, which the `lenient` scores find.
    """
    for page in range(len(bodies)):
        first, last = bounds[page], bounds[page + 1]
        start, end, bodies[page] = _densest(scores, zones, first, last)
        if bodies[page] < _SURE_BODY:
            low, high, _ = _densest(lenient, zones, first, last)
            _mark(zones, low, high, _BODY, first, last, _LINES_BEFORE, _LINES_AFTER)
        _mark(zones, start, end, _TAKEN, first, last, _LINES_BEFORE, _LINES_AFTER)
        for _ in range(_MAX_BODIES):
            start, end, score = _densest(scores, zones, first, last)
            if score < max(_SECOND_BODY * bodies[page], _SURE_BODY / 2):
                break
            _mark(zones, start, end, _TAKEN, first, last, _LINES_AROUND_OTHERS, _LINES_AROUND_OTHERS)
