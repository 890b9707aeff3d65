"""The peers' side of each benchmark. It runs in their environments, and prints one JSON value."""

import json
import runpy
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from timing import best_of


def tokengrams_build(tokens, table, vocabulary):
    from tokengrams import MemmapIndex

    return best_of(lambda: MemmapIndex.build(tokens, table, int(vocabulary)), 3)


def tokengrams_count(tokens, table, vocabulary, queries):
    from tokengrams import MemmapIndex

    index = MemmapIndex.build(tokens, table, int(vocabulary))
    phrases = json.loads(Path(queries).read_text())
    return best_of(lambda: list(map(index.count, phrases)), 5), list(map(index.count, phrases))


def infini_gram_queries(folder, queries):
    """Seconds a count, and seconds for all the longest matches. Tokenizing is not timed."""
    from infini_gram.engine import InfiniGramEngine
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    engine = InfiniGramEngine(folder, eos_token_id=tokenizer.eos_token_id)
    phrases, texts = (tokenizer(batch)["input_ids"] for batch in json.loads(Path(queries).read_text()))
    counting = best_of(lambda: list(map(engine.count, phrases)), 3)
    return counting / len(phrases), best_of(lambda: list(map(engine.creativity, texts)), 2)


def diversity_score(file):
    # Importing the whole package needs spaCy and downloads, which this one function does not.
    module = Path(find_spec("diversity").origin).with_name("self_repetition.py")
    self_repetition_score = runpy.run_path(module)["self_repetition_score"]

    texts = Path(file).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    start = time.perf_counter()
    score = self_repetition_score(texts, verbose=False)
    return time.perf_counter() - start, score


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
