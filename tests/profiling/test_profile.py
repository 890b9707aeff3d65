import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from corpora import blocks_of
from stories import ADVERT, stories

from selfrep_sa import Index, InputError, build_index, profile

NOTICE = "All of this text belongs to its publisher, who allows no part of it to be copied anywhere else."


class PicklingExecutor(ThreadPoolExecutor):
    """Sends each task through pickle, as a cluster does."""

    def submit(self, *task):
        return super().submit(*pickle.loads(pickle.dumps(task)))


def language(documents, planted=lambda number: "", seed=0):
    """Text from a seeded bigram model: it has stock phrases, and nothing is copied but what is planted."""
    rng, chances = random.Random(seed), [1 / rank**2 for rank in range(1, 41)]
    followers = [rng.sample(range(300), 40) for _ in range(300)]
    texts = []
    for number in range(documents):
        words = [rng.randrange(300)]
        for rank in rng.choices(range(40), chances, k=80):
            words.append(followers[words[-1]][rank])
        texts.append(" ".join(f"w{word}" for word in words) + f". {planted(number)}")
    return texts


@pytest.fixture(scope="module")
def sites():
    """Site a has the notice in every record and site b the advert in ten. The last two records are copies."""
    texts = stories(40, lambda k: NOTICE if k < 20 else ADVERT * (k < 30))
    records = [{"id": f"r{k + 1}", "site": "ab"[k >= 20], "text": text} for k, text in enumerate(texts)]
    return [
        *records,
        records[35] | {"id": "copy", "site": "c"},
        records[36] | {"id": "r", "text": texts[36] + " So."},
    ]


def test_counts_add_up_over_the_groups(sites):
    found = profile(sites, by="site", test=[sites[2]["text"], *stories(3, seed=5)])
    copied = 4 * 54
    assert (found.records, found.tokens) == (42, 42 * 54 + 20 * 19 + 10 * 7 + 1)
    assert found.repeated_tokens == {"8": 20 * 19 + copied, "13": 20 * 19 + copied, "50": copied}
    assert [(g.name, g.records, g.repeated_tokens["13"]) for g in found.groups] == [
        ("a", 20, 20 * 19),
        ("b", 21, 3 * 54),
        ("c", 1, 54),
    ]
    assert [(g.duplicates, g.near_duplicates, g.contaminated_records) for g in found.groups] == [
        (0, 0, 1),
        (0, 1, 0),
        (1, 0, 0),
    ]
    assert [[p.records for p in group.repeats] for group in found.groups] == [[20], [10, 2], []]
    assert found.documents_by_share == (18, 0, 0, 20, 0, 0, 0, 0, 0, 0, 4)


def test_the_rows_name_their_records(sites):
    found = profile(sites, test=["Nothing like it.", "", sites[2]["text"]])
    assert [(p.text, p.length, p.records, p.cost) for p in found.repeats[:2]] == [
        (NOTICE[:-1], 19, 20, 19 * 19),
        (ADVERT[:-1], 7, 10, 9 * 7),
    ]
    assert [
        (s.kind, s.original.id, s.examples[0].record, s.differing_fields) for s in found.duplicate_sets
    ] == [
        ("exact", "r36", 41, ("site",)),
        ("near", "r37", 42, ()),
    ]
    assert [(d.location.record, d.longest.match) for d in found.most_repeated] == [
        (record, NOTICE[:-1]) for record in range(1, 21)
    ]
    contamination = found.to_dict()["contamination"]
    assert (contamination["items"], contamination["contaminated"]) == (2, 1)
    assert [(match["item"], match["records"]) for match in contamination["matches"]] == [(3, [3])]


def test_what_a_summary_copies_from_its_own_article_is_told_apart():
    articles = stories(5)
    found = profile(
        {"article": articles, "summary": [article[: article.index(".", 70)] for article in articles]}
    )
    assert (found.repeated_tokens["13"], found.repeated_across_records["13"], found.repeats) == (180, 0, ())
    assert [(field.name, field.documents) for field in found.fields] == [
        ("article (input)", 5),
        ("summary (target)", 5),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_stock_phrases_stay_out_of_the_lead(seed):
    plain = profile(language(400, seed=seed))
    assert plain.repeats == () and plain.stock_phrases[0].records > 20
    planted = profile(language(400, lambda k: "w7 w3 w250 w11 w90 w5" * (k % 50 == 0), seed))
    assert [(passage.records, passage.length) for passage in planted.repeats] == [(8, 6)]


def test_the_variants_of_a_passage_are_one_row():
    texts = stories(60, lambda k: " ".join(NOTICE.split()[k % 3 : 19 - k % 4]))
    assert len(profile(texts).repeats) == 1


def test_the_profile_is_the_same_for_any_shards_and_on_an_executor(sites, tmp_path):
    file = tmp_path / "pairs.jsonl"
    pairs = ({"site": r["site"], "article": r["text"], "summary": r["text"][-150:]} for r in sites)
    file.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    build_index(file, tmp_path / "index", shard_tokens=700)
    index, options = Index.open(tmp_path / "index"), {"by": "site", "test": [sites[2]["text"]]}
    with blocks_of(300), PicklingExecutor(2) as executor:
        sharded = profile(index, executor=executor, **options).to_dict()
    whole = profile(file, **options).to_dict()
    assert len(index.shards) > 4 and whole["duplicates"] == 1
    assert sharded | {key: whole[key] for key in ("name", "sources")} == whole


def test_held_out_splits_are_the_test_set_by_default(tmp_path):
    texts = stories(8)
    for split, own in (("train", texts[:5]), ("validation", texts[5:7]), ("test", [texts[7], texts[1]])):
        (tmp_path / f"{split}.csv").write_text("\n".join(["text", *own]))
    found = profile(tmp_path)
    assert (found.records, found.contamination.items, found.contamination.contaminated) == (5, 4, 1)
    assert found.contamination.matches[0].location.file == str(tmp_path / "test.csv")


def test_a_corpus_of_one_repeated_word_is_quick():
    found = profile(["a " * count for count in np.linspace(100, 30_000, 10, dtype=int)])
    assert found.share(50) == 1 and len(found.repeats) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sight"}, "no field 'sight' to group by; .*'site', 'file'"),
        ({"memory": "100M"}, "needs --memory 401M"),
        ({"test": ["", " "]}, "has no text"),
    ],
)
def test_wrong_options_are_explained(sites, options, message):
    with pytest.raises(InputError, match=message):
        profile(sites, **options)
