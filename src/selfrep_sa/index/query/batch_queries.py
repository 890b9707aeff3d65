"""What a batch of phrases can ask of shards."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from selfrep_sa.base.arrays import I64, concatenated_ranges
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.index.query.hits import Hit, HitMaker
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.shard import Shard

MAX_QUERY_TOKENS = 50_000


def refuse_long(lengths: I64) -> None:
    """Matching at every position of a text costs, at worst, the square of its length."""
    if lengths.max(initial=0) > MAX_QUERY_TOKENS:
        raise InputError(
            f"a query has {lengths.max():,} tokens, and the limit is {MAX_QUERY_TOKENS:,}; split it"
        )


def count(shard: Shard, phrases: Phrases) -> I64:
    low, high, _ = shard.find(phrases)
    return high - low


def count_documents(shard: Shard, phrases: Phrases) -> I64:
    low, high, _ = shard.find(phrases)
    return shard.locator.count_documents(shard.order.suffixes, low, high)


def longest_prefix(shard: Shard, phrases: Phrases) -> I64:
    return shard.find(phrases).longest


def places(shards: Sequence[Shard], place_starts: I64, phrases: Phrases) -> tuple[I64, I64]:
    numbers, found = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for shard, start in zip(shards, place_starts, strict=False):
        low, high, _ = shard.find(phrases)
        numbers.append(np.repeat(np.arange(len(phrases)), high - low))
        found.append(shard.order.suffixes[concatenated_ranges(low, high - low)] + start)
    owners = np.concatenate(numbers)
    order = np.argsort(owners, kind="stable") if len(shards) > 1 else slice(None)
    return owners[order], np.concatenate(found)[order]


def next_tokens(shards: Sequence[Shard], phrases: Phrases) -> list[dict[str, int]]:
    """Within a phrase's range, the next token changes exactly where the LCP is the phrase's length."""
    tables: list[Counter[str]] = [Counter() for _ in range(len(phrases))]
    for shard in shards:
        low, high, _ = shard.find(phrases)
        for k in np.flatnonzero(high > low).tolist():
            starts = low[k] + np.flatnonzero(shard.order.lcp.read(low[k], high[k]) <= phrases.lengths[k])
            ids = shard.tokens.ids[shard.order.suffixes[starts] + phrases.lengths[k]].astype(np.int64)
            counts = np.diff(starts, append=high[k])[ids > 0]
            tables[k].update(dict(zip(shard.tokens.words.take(ids[ids > 0]), counts.tolist(), strict=True)))
    return [dict(sorted(table.items(), key=lambda entry: (-entry[1], entry[0]))) for table in tables]


def locate(
    shards: Sequence[Shard], phrases: Phrases, limit: int | None, make_hit: HitMaker
) -> list[list[Hit]]:
    """Shards of one role are in record order, so a role's later shards are needed only until `limit`."""
    require_count("limit", limit)
    firsts: list[list[tuple[int, ...]]] = [[] for _ in range(len(phrases))]
    wanted = {
        role: np.full(len(phrases), np.iinfo(np.int64).max if limit is None else limit) for role in ROLES
    }
    for number, shard in enumerate(shards):
        low, high, _ = shard.find(phrases)
        taken = np.minimum(high - low, wanted[shard.role])
        wanted[shard.role] -= taken
        for k in np.flatnonzero(taken).tolist():
            positions = np.partition(shard.order.suffixes[low[k] : high[k]], taken[k] - 1)[: taken[k]]
            documents = shard.locator.documents(positions)
            firsts[k] += [
                (shard.catalog.origin(document).source, record, ROLES.index(shard.role), number, position)
                for document, record, position in zip(
                    documents.tolist(),
                    shard.catalog.records[documents].tolist(),
                    positions.tolist(),
                    strict=True,
                )
            ]
    return [
        [make_hit(shards[number], position, length) for *_, number, position in sorted(found)[:limit]]
        for found, length in zip(firsts, phrases.lengths.tolist(), strict=True)
    ]
