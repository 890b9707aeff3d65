"""Figures for the public data that were found by brute force, and the paper's Table 2."""

import pytest

from selfrep_sa import all_repeats, repeats, score


@pytest.mark.parametrize(
    ("file", "documents", "with_repeat", "paper", "repetition", "words"),
    [
        ("xsum/reference.txt", 11_334, 6_866, 0.60, 1.4722, 0.671),
        ("xsum/bart.txt", 11_334, 9_589, 0.85, 2.8395, 0.879),
        ("xsum/pegasus.txt", 11_334, 9_109, 0.81, 2.5072, 0.845),
        ("cnndm/reference.txt", 11_490, 7_953, 0.69, 2.0577, 0.757),
        ("cochrane/test.reference.txt", 470, 415, 0.88, 2.6701, 0.917),
        ("cochrane/bart.txt", 466, 466, 1.0, 8.8193, 1.0),
    ],
)
def test_table_2(data, file, documents, with_repeat, paper, repetition, words):
    scored = score(data / file)
    assert (scored.documents, scored.with_repeat) == (documents, with_repeat)
    assert scored.score == pytest.approx(paper, abs=0.01)
    assert (round(scored.mean_repetition, 4), round(scored.score_words, 3)) == (repetition, words)


@pytest.mark.parametrize(
    ("field", "by_holder", "by_row"), [("Automatic Summary", 0.44, 0.69), ("Reference Summary", 0.27, 0.83)]
)
def test_holders_turn_the_conclusion_round(data, field, by_holder, by_row):
    file = data / "mts-dialog/validation-outputs.csv"
    assert round(score(file, field=field).score, 2) == by_holder
    assert round(score(file, field=field, input_id="none").score, 2) == by_row


@pytest.mark.parametrize(
    ("file", "expected"), [("xsum/bart.txt", 2.361581), ("cnndm/reference.txt", 1.517372)]
)
def test_the_diversity_packages_number(data, file, expected):
    assert round(score(data / file, diversity=True).diversity, 6) == expected


@pytest.mark.parametrize(("file", "expected"), [("cochrane/bart.txt", 377), ("xsum/bart.txt", 11_655)])
def test_maximal_repeats(data, file, expected):
    assert len(list(all_repeats(data / file))) == expected


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("xsum-train", [36.58, 83.39, 95.29, 98.39]), ("cnndm-train", [14.57, 56.10, 74.93, 83.88])],
)
def test_novelty(data, folder, expected):
    novelty = score(data / folder / "reference.txt", inputs=data / folder / "source.txt").novelty
    assert [round(percent, 2) for percent in novelty] == expected


@pytest.mark.parametrize("file", ["xsum/bart.txt", "xsum/pegasus.txt"])
def test_the_best_known_artefact_is_in_the_top_ten(data, file):
    assert any(
        "letters from African journalists" in family.phrase
        for family in repeats(data / file, top=10).families
    )
