"""How well and how fast `explain` works. It needs the public data that SELFREP_DATA names.

python benchmarks/explain.py spans      # against the entities that people labelled in XEnt
python benchmarks/explain.py swaps      # planted swaps, and the same test with nothing to find
python benchmarks/explain.py sample     # 100 spans of LLM summaries, to be judged by reading
python benchmarks/explain.py speed [PAIRS...]
"""

import json
import os
import random
import re
import shutil
import sys
import time
from statistics import mean, median

import numpy as np
import pyarrow
from harness import SELFREP, WORK, data, duration, heading, lines, row, run
from timing import best_of

from selfrep_sa import Index, explain
from selfrep_sa.base.arrays import offsets_of
from selfrep_sa.text.texts import Texts

SWAPS = {"England": "China", "Wales": "Scotland", "Australia": "France", "London": "Belfast"}
QUERIES_PER_SWAP, SEEDS = 5, 5
INPUT_WORDS = 375


def read_bytes(name):
    return pyarrow.input_stream(data(name) or sys.exit(f"SELFREP_DATA has no {name}")).read()


def spans():
    """An entity counts as marked if a span overlaps it. Intrinsic hallucinations are left out."""
    summaries = json.loads(read_bytes("xent/train.json.zst"))
    heading("Text", "Precision", "Recall", "F1", "AUC of risk")
    for name, change in (("as written", str), ("lower-cased", str.lower)):
        told = explain(
            [change(s["prediction"]) for s in summaries], inputs=[change(s["source"]) for s in summaries]
        )
        outcomes, risks = [], {True: [], False: []}
        for output in told:
            own = [
                (
                    entity["label"] != "Non-hallucinated",
                    any(
                        span.start < entity["end"] and entity["start"] < span.end
                        for span in output.unsupported
                    ),
                )
                for entity in summaries[output.record - 1]["entities"]
                if not entity["label"].startswith("Intrinsic")
            ]
            outcomes += own
            risks[any(wanted for wanted, _ in own)].append(output.risk)
        wanted, marked = np.array(outcomes).T
        right = (wanted & marked).sum()
        auc = (np.sign(np.subtract.outer(risks[True], risks[False])).mean() + 1) / 2
        figures = right / marked.sum(), right / wanted.sum(), 2 * right / (wanted.sum() + marked.sum()), auc
        row(name, *(f"{figure:.3f}" for figure in figures))


def xsum_pairs():
    files = (
        ("xsum-pairs/source.txt", "xsum-pairs/target.txt"),
        ("xsum-train/source.txt", "xsum-train/reference.txt"),
    )
    return [pair for names in files for pair in zip(*(lines(data(name)) for name in names), strict=True)]


def as_index(pairs):
    return Index.of([{"source": source, "target": target} for source, target in pairs])


def planted(pairs, generator):
    """The training pairs; for each swap, the numbers of its altered records; and the held-out queries."""
    pairs, queries, altered = list(pairs), [], {}

    def fitting(word):
        return [k for k, pair in enumerate(pairs) if all(re.search(rf"\b{word}\b", text) for text in pair)]

    for right, wrong in SWAPS.items():
        held = generator.sample([k for k in fitting(right) if wrong not in pairs[k][0]], QUERIES_PER_SWAP)
        queries += [(right, pairs[k][0], re.sub(rf"\b{right}\b", wrong, pairs[k][1])) for k in held]
        pairs = [pair for k, pair in enumerate(pairs) if k not in held]
    for right, wrong in SWAPS.items():
        chosen = generator.sample(fitting(right), len(fitting(right)) // 2)
        altered[right] = {k + 1 for k in chosen}
        for k in chosen:
            pairs[k] = pairs[k][0], re.sub(rf"\b{right}\b", wrong, pairs[k][1])
    return pairs, altered, queries


def swaps():
    precisions, firsts, counts = {right: [] for right in SWAPS}, {right: [] for right in SWAPS}, {}
    for seed in range(SEEDS):
        pairs, altered, queries = planted(xsum_pairs(), random.Random(seed))
        index = as_index(pairs)
        for right, source, text in queries:
            [output] = explain(text=text, input=source, train=index, limit=len(pairs))
            span = next((span for span in output.unsupported if SWAPS[right] in span.phrase), None)
            ranks = [
                k for k, pair in enumerate(span.origins if span else (), 1) if pair.record in altered[right]
            ]
            precisions[right].append(
                sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(altered[right])
            )
            firsts[right].append(bool(span) and span.triggers[:1] == (right,))
            counts[right] = len(altered[right])
    heading("Swap", "Altered records", "Mean average precision", "Right trigger first")
    for right, wrong in SWAPS.items():
        row(
            f"{right} to {wrong}",
            counts[right],
            f"{mean(precisions[right]):.3f}",
            f"{mean(firsts[right]):.0%}",
        )
    row("all", "", f"{mean(map(mean, precisions.values())):.3f}", f"{mean(map(mean, firsts.values())):.0%}")

    pairs = xsum_pairs()
    random.Random(0).shuffle(pairs)
    (sources, targets), (own_sources, own_targets) = (
        zip(*pairs[500:], strict=True),
        zip(*pairs[:500], strict=True),
    )
    heading("Training inputs", "Spans of 500 held-out targets", "With a trigger")
    for name, order in (("their own", sources), ("shuffled", random.Random(1).sample(sources, len(sources)))):
        told = explain(own_targets, as_index(zip(order, targets, strict=True)), inputs=own_sources)
        found = [bool(span.triggers) for output in told for span in output.unsupported]
        row(name, len(found), f"{mean(found):.1%}")


def sample():
    articles, found = json.loads(read_bytes("llm-xsum/articles.json.zst")), []
    for model in ("gpt4", "gpt35", "claude", "llama"):
        summaries = json.loads(read_bytes(f"llm-xsum/{model}.json"))
        sources = [articles[key] for key in summaries]
        told = sorted(explain(list(summaries.values()), inputs=sources), key=lambda output: output.record)
        found += [
            (span, output.text, sources[output.record - 1]) for output in told for span in output.unsupported
        ]
    for span, text, source in random.Random(3).sample(found, 100):
        print(json.dumps({"phrase": span.phrase, "start": span.start, "output": text, "input": source}))


def write_pairs(path, count, seed):
    """Pairs made of news: a sentence of an article, and words drawn from the rest of it as its input.

    Drawn words keep each article's names together, and make no long repeats, which would slow the index down.
    """
    generator = np.random.default_rng(seed)
    articles = [json.loads(line)["text"] for line in read_bytes("news/news.jsonl.zst").splitlines()]
    with path.open("w", encoding="utf-8") as rows:
        for article, copies in zip(
            articles, np.bincount(generator.integers(len(articles), size=count)), strict=False
        ):
            if not copies:
                continue
            sentences = [text for text in re.split(r"(?<=[.!?])\s+", article) if 40 < len(text) < 250] or [
                article
            ]
            words = Texts.of(word + " " for word in article.split())
            drawn = words.take(generator.integers(len(words), size=copies * INPUT_WORDS))
            sources = Texts(drawn.data, drawn.offsets[offsets_of(np.full(copies, INPUT_WORDS))])
            for source, sentence in zip(sources, generator.choice(len(sentences), copies), strict=True):
                print(json.dumps({"source": source, "target": sentences[sentence]}), file=rows)


def speed(*sizes):
    heading(
        "Pairs", "Outputs", "Spans", "index", "explain --json", "Ratio", "On one core", "One output, warm"
    )
    for size in map(int, sizes or (20_000, 200_000)):
        folder = WORK / f"explain-{size}"
        train, outputs, stored = folder / "train.jsonl", folder / "outputs.jsonl", folder / "index"
        if not outputs.exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_pairs(train, size, seed=0)
            write_pairs(outputs, size // 20, seed=1)

        def build(train=train, stored=stored):
            shutil.rmtree(stored, ignore_errors=True)
            run(SELFREP, "index", train, "-o", stored)

        command = SELFREP, "explain", outputs, "--train", stored, "--json"
        building = best_of(build, 2)
        explaining = best_of(lambda command=command: run(*command), 2)
        alone = best_of(lambda command=command: run(*command, env=os.environ | {"SELFREP_THREADS": "1"}), 1)
        index, times = Index.open(stored), []
        found = sum(len(output.unsupported) for output in explain(outputs, index, limit=0))
        for pair in map(json.loads, lines(outputs)[:: size // 4000]):
            start = time.perf_counter()
            explain(text=pair["target"], input=pair["source"], train=index)
            times.append(time.perf_counter() - start)
        warm = f"{duration(median(times))}; 95% under {duration(np.quantile(times, 0.95))}"
        ratio = f"{explaining / building:.2f}"
        sizes = (f"{number:,}" for number in (size, size // 20, found))
        row(*sizes, duration(building), duration(explaining), ratio, duration(alone), warm)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (spans, swaps, sample, speed)}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]](*sys.argv[2:])
