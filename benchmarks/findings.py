"""The quality and speed of findings. The parts: alarms, power, habits, top, origin and speed."""

import json
import logging
import math
import re
import sys
from collections import Counter
from functools import cache

import numpy as np
from harness import corpus, data, duration, heading, lines, row
from timing import best_of

import selfrep_sa
from selfrep_sa.auditing.system_findings import Evidence, find_in
from selfrep_sa.scoring.collection import Collection

TRIALS = 100
HALVED = "xsum/reference.txt", "cochrane/train.reference.txt", "llm-xsum/gpt4.json"
ARTICLES = {"references": "llm-xsum/human.json", "inputs": "llm-xsum/articles.json.zst"}
SYSTEMS = {
    **{f"llm-xsum/{name}.json": ARTICLES for name in ("gpt4", "gpt35", "claude", "llama")},
    **{f"xsum/{name}.txt": {"references": "xsum/reference.txt"} for name in ("bart", "pegasus")},
    "xsum-pairs/bart.txt": {"references": "xsum-pairs/target.txt", "inputs": "xsum-pairs/source.txt"},
    **{
        f"cochrane/{name}.txt": {"references": "cochrane/test.reference.txt"}
        for name in ("bart", "longformer", "led-base", "longformer-trained-on-ms2")
    },
    **{
        f"ms2/{name}.txt": {"baseline": "ms2/longformer.txt"}
        for name in ("bart", "longformer-trained-on-cochrane")
    },
    "ms2/longformer.txt": {"baseline": "ms2/bart.txt"},
    "alpaca/llama-3-8b.json.zst": {"baseline": "alpaca/llama-3-8b-simpo.json.zst"},
    "alpaca/llama-3-8b-simpo.json.zst": {"baseline": "alpaca/llama-3-8b.json.zst"},
    "alpaca/gpt-3.5.json.zst": {"baseline": "alpaca/text_davinci_003.json.zst"},
    "alpaca/text_davinci_003.json.zst": {"baseline": "alpaca/gpt-3.5.json.zst"},
    "alpaca/alpaca-7b.json.zst": {"train": "alpaca/train.json.zst"},
    **{f"e2e/{name}.tsv": {"references": "e2e/testset_w_refs.csv.zst"} for name in ("tgen", "harv", "tuda")},
    "mts-dialog/validation-outputs.csv": {},
}
KNOWN_HABITS = [
    ("llm-xsum/gpt4.json", "amidst"),
    ("llm-xsum/gpt4.json", "despite"),
    ("llm-xsum/gpt35.json", "prompting"),
    ("alpaca/llama-3-8b.json.zst", "What a"),
    ("alpaca/gpt-3.5.json.zst", "Sure"),
    ("cochrane/bart.txt", "There is insufficient evidence"),
    ("xsum-pairs/bart.txt", "for an undisclosed fee"),
    ("xsum-pairs/bart.txt", "letters from African journalists"),
]


def texts_of(name):
    path = data(name)
    return list(json.loads(path.read_text()).values()) if path.suffix == ".json" else lines(path)


def search(outputs, baseline):
    """The findings alone, from two lists of texts: tokenizing, sorting, testing, grouping and examples."""
    evidence = Evidence(None, Collection.load(baseline), [], [], 200, None)
    return find_in(Collection.load(outputs), evidence).findings


@cache
def findings_of(name, *train):
    evidence = {role: data(file) for role, file in SYSTEMS[name].items()}
    evidence |= {"train": [data(file) for file in train]} if train else {}
    fields = {"field": "Automatic Summary"} if name.startswith("mts") else {}
    return selfrep_sa.audit(data(name), **evidence, **fields).systems[0].findings


def halves(texts, random, size=None):
    order = random.permutation(len(texts))
    size = size or len(texts) // 2
    return [texts[k] for k in order[:size]], [texts[k] for k in order[size : 2 * size]]


def alarms():
    heading("Sound text", "Runs", "Runs with a finding")
    for name in HALVED:
        texts = texts_of(name)
        found = sum(bool(search(*halves(texts, np.random.default_rng(seed)))) for seed in range(TRIALS))
        row(f"{name}, one random half against the other", TRIALS, found)
    for references, targets in (
        ("cochrane/test.reference.txt", "cochrane/train.reference.txt"),
        ("xsum/reference.txt", "xsum-train/reference.txt"),
        ("cochrane/test.reference.txt", "alpaca/train.json.zst"),
        ("xsum/reference.txt", "alpaca/train.json.zst"),
        ("xsum/reference.txt", "cnndm-train/reference.txt"),
    ):
        (system,) = selfrep_sa.audit(data(references), train=data(targets), top=0).systems
        row(f"{references} --train {targets}", 1, int(bool(system.findings)))


def power():
    """The planted words are drawn from those that the whole set has once, and go in at random places."""
    heading("Planted in 30 of 1,000", *(f"{length} words" for length in (1, 3, 8)))
    for name in HALVED[:2]:
        texts = texts_of(name)
        counts = Counter(re.findall("[a-z]+", " ".join(texts).lower()))
        rare, found = [word for word, count in counts.items() if count == 1], Counter()
        for length in (1, 3, 8):
            for seed in range(TRIALS):
                random = np.random.default_rng([seed, length])
                outputs, baseline = halves(texts, random, 1000)
                phrase = " ".join(random.choice(rare, length))
                for k in range(30):
                    words = outputs[k].split()
                    words.insert(random.integers(len(words) + 1), phrase)
                    outputs[k] = " ".join(words)
                found[length] += any(" ".join(f.tokens) == phrase for f in search(outputs, baseline))
        row(name, *(f"{found[length]} of {TRIALS}" for length in (1, 3, 8)))


def habits():
    heading("System", "Known habit", "Rank", "Outputs", "Baseline")
    for name, phrase in KNOWN_HABITS:
        found = next((f for f in findings_of(name) if phrase.lower() in f.phrase.lower()), None)
        row(name, phrase, *((found.rank, found.documents, found.baseline_documents) if found else ["-"] * 3))
    common = 0
    for name, evidence in SYSTEMS.items():
        baseline = evidence.get("baseline") or evidence.get("references") or evidence.get("train") or name
        for finding in findings_of(name)[:5]:
            if len(finding.tokens) == 1 and finding.kind != "filler":
                index = Collection.load(
                    data(baseline), reading={"field": "Reference Summary"} if not evidence else None
                ).words
                common += 5 * index.df(finding.phrase) >= index.documents
    print(f"\nWords in a fifth of the baseline's documents that stand alone in a top 5: {common}")


def top():
    """The first ten findings of every system, to be read and labelled."""
    heading("System", "Findings", "The first ten, with their counts in the outputs and the baseline")
    for name in SYSTEMS:
        found = findings_of(name)
        shown = (
            f"{'^' * f.opens}{' '.join(f.label.split())}{'$' * f.closes} {f.documents}:{f.baseline_documents}"
            + " (unsupported)" * ("unsupported" in f.reasons)
            for f in found[:10]
        )
        row(name, len(found), "; ".join(shown))


def origin():
    heading("System", "Corpora", "Findings looked at", "Their origins")
    for name, corpora, most in (
        (
            "ms2/longformer-trained-on-cochrane.txt",
            ("cochrane/train.reference.txt", "news/news.jsonl.zst"),
            20,
        ),
        *(
            (name, ("alpaca/train.json.zst",), None)
            for name in ("xsum/bart.txt", "xsum/pegasus.txt", "llm-xsum/gpt4.json")
        ),
    ):
        found = findings_of(name, *corpora)[:most]
        origins = Counter(next((c for c in corpora if (f.origin or "").endswith(c)), "none") for f in found)
        row(name, ", ".join(corpora), len(found), ", ".join(f"{c} {count}" for c, count in origins.items()))


def by_counters(outputs, baseline):
    """The same binomial test and correction on the n-grams of up to 8 words, without any grouping."""
    from scipy.stats import binom, false_discovery_control

    counters, tokens = (Counter(), Counter()), [0, 0]
    for side, texts in enumerate((outputs, baseline)):
        for text in texts:
            words = ("^", *re.findall(r"[^\W_]+", text.casefold()), "$")
            tokens[side] += len(words) - 2
            counters[side].update({words[k : k + n] for n in range(1, 9) for k in range(len(words) - n + 1)})
    spans = [span for span, count in counters[0].items() if count >= 3]
    own, other = (np.array([counter[span] for span in spans]) for counter in counters)
    odds = 1.5 * max(tokens[0] / tokens[1], len(outputs) / len(baseline))
    rates = false_discovery_control(binom.sf(own - 1, own + other, odds / (1 + odds)))
    return [span for span, rate in zip(spans, rates, strict=True) if rate <= 0.05]


def speed():
    """On sentences of the news corpus, of which one output in a hundred is given a habit."""
    articles = (json.loads(line)["text"] for line in lines(corpus()))
    sentences = [
        s for text in articles for s in re.split(r"(?<=[.?!])\s+(?=[A-Z])", text) if 60 < len(s) < 200
    ]
    heading("Outputs, and as many references", "Counters", "Findings", "Ratio", "Whole audit")
    for size in (10_000, 100_000):
        outputs, baseline = halves(sentences, np.random.default_rng(0), size)
        assert len(baseline) == size
        outputs[::100] = [f"Amidst all of this, {text}" for text in outputs[::100]]
        assert "amidst" in search(outputs, baseline)[0].tokens
        ours = best_of(lambda: search(outputs, baseline), 3)  # noqa: B023
        whole = best_of(lambda: selfrep_sa.audit(outputs, references=baseline), 2)  # noqa: B023
        theirs = best_of(lambda: by_counters(outputs, baseline), 1)  # noqa: B023
        row(f"{size:,}", duration(theirs), duration(ours), f"{math.floor(theirs / ours)}×", duration(whole))


if __name__ == "__main__":
    if not data("xsum"):
        raise SystemExit("this benchmark needs the public data: set SELFREP_DATA")
    logging.disable()
    for part in sys.argv[1:] or ["alarms", "power", "habits", "top", "origin", "speed"]:
        globals()[part]()
