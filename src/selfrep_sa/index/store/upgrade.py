"""Opening an index whose tokenizer has changed since it was built.

A shard holds its text, so it is cut again by today's tokenizer. If that gives other tokens, the shard is
sorted again. The outcome is kept in the user's cache, so this happens once, and the old index is never
written to.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import platformdirs

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.base.progress import notes, task
from selfrep_sa.base.safe_output import write_json
from selfrep_sa.base.threads import stream_map
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.store.integrity import require_sound
from selfrep_sa.index.store.manifest import StoredShard
from selfrep_sa.index.store.shard_file import open_shard, store_shard
from selfrep_sa.text.tokenizers.rules import Tokenizer

_OUTCOME = "outcome.json"


def upgraded_shards(folder: Path, stored: list[StoredShard], tokenizer: Tokenizer) -> list[Shard]:
    """The shards of the index in `folder`, as `tokenizer` cuts them. Their files are already verified."""
    shards = [open_shard(folder / file.file, file.role) for file in stored]
    caches = [_cache_folder(file, tokenizer) for file in stored]
    known = list(map(_from_cache, shards, caches))
    if None in known:
        notes.info(
            f"{folder} was built with an earlier `{tokenizer.name}` tokenizer, so its text is cut again, "
            f"once. `selfrep index {folder} -o {folder}` upgrades it in place."
        )
    with task("Cutting the stored text again", known.count(None)) as advance:
        for number, shard in enumerate(shards):
            shards[number] = known[number] or _into_cache(shard, tokenizer, caches[number])
            advance(known[number] is None)
    return shards


def recut(shard: Shard, tokenizer: Tokenizer) -> Shard:
    """The shard as `tokenizer` cuts its text. That is the same object if no token differs."""
    new, old = tokenizer.join(list(stream_map(tokenizer.cut, shard.text.batches()))), shard.tokens
    pairs = (new.words.offsets, old.words.offsets), (new.words.data, old.words.data), (new.ids, old.ids)
    same = all(np.array_equal(*pair) for pair in pairs)
    return shard if same else Shard.sort(shard.role, shard.catalog, shard.text, new)


def _cache_folder(file: StoredShard, tokenizer: Tokenizer) -> Path:
    key = checksum_of_value([file.checksum, tokenizer.name, tokenizer.revision])
    return platformdirs.user_cache_path("selfrep") / "shards" / key


def _from_cache(shard: Shard, cache: Path) -> Shard | None:
    """What an earlier run made of the shard. A cache that is missing or damaged gives None."""
    with suppress(OSError, ValueError, KeyError, TypeError, InputError):
        rebuilt = json.loads((cache / _OUTCOME).read_bytes())["rebuilt"]
        if rebuilt is None:
            return shard
        require_sound(cache, [StoredShard(**rebuilt)])
        return open_shard(cache / rebuilt["file"], shard.role)
    return None


def _into_cache(shard: Shard, tokenizer: Tokenizer, cache: Path) -> Shard:
    new = recut(shard, tokenizer)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        rebuilt = None if new is shard else store_shard(new, cache / "shard.h5")
        write_json(cache / _OUTCOME, {"rebuilt": rebuilt and asdict(rebuilt)})
    except OSError as error:
        notes.warning(f"{cache.parent} cannot be written ({error.strerror}), so every run repeats this.")
        return shard if new is shard else new.spilled()
    return open_shard(cache / rebuilt.file, shard.role) if rebuilt else shard
