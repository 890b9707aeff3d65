"""Phrases of the public data whose origin was found by brute force."""

import brute
import pytest

from selfrep_sa import Index, audit, trace, trace_text

TRIALS = "there is insufficient evidence from randomised controlled trials to"


@pytest.fixture(scope="module")
def cochrane(data):
    return Index.of(data / "cochrane/train.reference.txt")


def records(found):
    return [hit.record for hit in found.hits]


def lines(file):
    return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")


@pytest.mark.parametrize(
    ("phrase", "system", "outputs", "df", "first", "ratio", "flagged"),
    [
        ("there is insufficient evidence to support or refute", "bart", 132, 13, [182, 303, 352], 81.8, True),
        (TRIALS, "bart", 278, 7, [808, 1551, 1698], 319.8, True),
        ("awaiting classification section", "led-base", 10, 71, [], 1.1, False),
    ],
)
def test_phrases_of_the_training_targets(data, cochrane, phrase, system, outputs, df, first, ratio, flagged):
    traced = trace(phrase, cochrane, summaries=data / f"cochrane/{system}.txt")
    assert (traced.verdict, traced.documents, records(traced)[: len(first)]) == ("in-training", df, first)
    found = traced.usage.amplification
    assert (traced.usage.documents, round(found.ratio, 1), found.flagged) == (outputs, ratio, flagged)


def test_a_near_variant_lacks_one_word(data, cochrane):
    traced = trace(f"{TRIALS} support or refute the use of", cochrane, summaries=data / "cochrane/bart.txt")
    closest = traced.variants[0]
    assert (traced.verdict, traced.usage.documents, records(closest)) == ("near-variant", 99, [1554, 2014])
    assert [(c.kind, c.text) for c in closest.diff if c.kind != "same"] == [("removed", "controlled")]


def test_a_phrase_of_another_domain_is_not_found(cochrane):
    traced = trace("this paper reports the results of an investigation", cochrane)
    assert traced.verdict == "not-found" and all(piece.documents for piece in traced.pieces)


def test_the_papers_untraced_phrase_is_a_near_variant(data):
    traced = trace("In our series of letters from African-American journalists", data / "xsum/reference.txt")
    closest = traced.variants[0]
    assert (traced.verdict, closest.documents, records(closest)[:3]) == ("near-variant", 9, [868, 1143, 1307])


def test_boilerplate_of_news(data):
    news = Index.of(data / "news/news.jsonl.zst")
    assert trace("Click here for reprint permission", news).documents == 1276
    assert trace("The Associated Press contributed to this report", news).documents == 489
    own = trace_text(news.text_of(4), news)
    assert (own.longest.words, own.sources[0].share, records(own.sources[0])) == (own.words, 1, [5])


def test_the_audit_leads_with_the_amplified_phrase(data, cochrane):
    first = audit(data / "cochrane/bart.txt", train=cochrane).systems[0].families[0]
    assert (" ".join(first.tokens), first.documents, first.suspect) == (TRIALS, 278, True)
    assert (records(first.trace)[:3], round(first.amplification.ratio, 1)) == ([808, 1551, 1698], 319.8)


def test_support_by_the_input(data):
    summaries, inputs = data / "xsum-pairs/bart.txt", data / "xsum-pairs/source.txt"
    (system,) = audit(summaries, inputs=inputs, top=20).systems
    letters = next(family for family in system.families if "letters from African" in family.phrase)
    assert letters.suspect and letters.in_own_input == 0
    assert all(example.summary.match and not example.input.match for example in letters.examples)
    assert "the International Space Station" in [family.phrase for family in system.copied]
    pairs = [
        (brute.words(summary), source)
        for summary, source in zip(lines(summaries), lines(inputs), strict=True)
    ]
    for family in (*system.families[:10], *system.copied):
        phrase = list(family.tokens)
        holders = {source for summary, source in pairs if brute.df([summary], phrase)}
        assert family.documents == len(holders)
        assert family.in_own_input == brute.df([brute.words(source) for source in holders], phrase)


def test_a_model_takes_its_stock_phrases_to_another_domain(data, cochrane):
    files = [data / "ms2/longformer-trained-on-cochrane.txt", data / "ms2/longformer.txt"]
    shifted, native = audit(files, train=cochrane, top=10).systems
    outputs = list(map(brute.words, lines(files[0])))
    for family in shifted.families[:3]:
        assert (family.trace.verdict, family.suspect) == ("in-training", True)
        assert family.amplification.ratio > 50 and family.documents == brute.df(outputs, list(family.tokens))
    assert shifted.families[0].documents > 4 * native.families[0].documents
