"""Seeded training data with nothing in common but what a test plants in it."""

import json
import random

ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz",
    "cyrillic": "абвгдежзиклмнопрстуфхцчшэюя",
    "han": "".join(map(chr, range(0x4E00, 0x4F00))),
}
ADVERT = "Click here to subscribe to our newsletter."


def sentence(rng, script="latin", words=9):
    if script == "han":
        return "".join(rng.choices(ALPHABETS[script], k=2 * words)) + "。"
    return " ".join("".join(rng.choices(ALPHABETS[script], k=5)) for _ in range(words)).capitalize() + "."


def stories(count, planted=lambda number: "", at=None, script="latin", sentences=6, seed=0):
    """Each has `planted(number)` as its sentence `at`, or as its last."""
    rng, made = random.Random(seed), []
    for number in range(count):
        parts = [sentence(rng, script) for _ in range(sentences)]
        parts.insert(len(parts) if at is None else at, planted(number))
        made.append(("" if script == "han" else " ").join(filter(None, parts)))
    return made


def pairs(count=12):
    """Records whose articles all end in the advert, and whose last repeats the first."""
    articles, summaries = stories(count, lambda _: ADVERT), stories(count, sentences=1, seed=1)
    records = [
        {"id": f"r{n}", "article": a, "summary": s}
        for n, (a, s) in enumerate(zip(articles, summaries, strict=True))
    ]
    return [*records, records[0] | {"id": "copy"}]


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
