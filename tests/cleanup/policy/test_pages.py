import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stories import sentence, stories

from selfrep_sa import apply_cleanup, plan_cleanup
from selfrep_sa.cleanup.policy.pages import _TAKEN, _find_bodies
from selfrep_sa.cleanup.views.summary import pages_warning


def site(count, script="latin"):
    """Pages with a shared menu and footer and some teasers of their own; and the content of each."""
    rng = random.Random(0)

    def short_lines(number, words=2):
        return [sentence(rng, script, words)[:-1] for _ in range(number)]

    menu, footer, pages, contents = short_lines(12), short_lines(20), [], []
    for number in range(count):
        title, paragraphs = short_lines(1, 5), [sentence(rng, script, 30) for _ in range(4)]
        contents.append([*title, *paragraphs[:2], *short_lines(2), *paragraphs[2:]])
        dated = f"{number + 1} {menu[0]} {1990 + number}"
        pages.append("\n".join([*menu, dated, *contents[-1], *footer, *short_lines(8, 5)]))
    return pages, ["\n".join(lines) for lines in contents]


@pytest.mark.parametrize("script", ["latin", "cyrillic", "han"])
def test_menus_and_teasers_go_and_the_article_stays(script):
    pages, contents = site(10, script)
    plan = plan_cleanup(pages)
    assert plan.scraped_pages == 10 and "--keep furniture" in pages_warning(plan)
    assert apply_cleanup(pages, plan).records == contents
    assert apply_cleanup(pages, plan_cleanup(pages, keep="furniture")).records == pages


@given(st.lists(st.sampled_from([-9.0, -4.5, 0.0, 7.0]), min_size=1, max_size=12))
def test_the_body_is_the_stretch_with_the_highest_score(scores):
    zones, best = np.zeros(len(scores), np.uint8), np.zeros(1)
    _find_bodies(np.array(scores), np.zeros(len(scores)), np.array([0, len(scores)]), zones, best)
    sums = [sum(scores[start:end]) for end in range(len(scores) + 1) for start in range(end + 1)]
    taken = np.array(scores)[zones == _TAKEN].sum()
    assert best[0] == max(sums) and (taken == best[0] or taken >= best[0] + 20)


def test_a_few_lists_among_other_texts_are_only_reviewed():
    plan = plan_cleanup(site(6)[0] + stories(40, seed=3))
    assert plan.scraped_pages == 0 and pages_warning(plan) is None
    assert {row.action for row in plan.rows} == {"review"}


def test_targets_and_code_are_never_pages():
    pages, _ = site(8)
    answers = [{"prompt": f"Write list {n}", "response": page} for n, page in enumerate(pages)]
    for corpus in (answers, [page.replace("\n", "\n    ") for page in pages]):
        assert not [
            row for row in plan_cleanup(corpus).rows if row.kind == "furniture" or row.action == "cut"
        ]


def test_lists_and_forms_are_content_although_their_lines_recur():
    rng = random.Random(2)
    foods, signs = ([sentence(rng, words=2)[:-1] for _ in range(size)] for size in (25, 8))
    recipes = [[f"{rng.randrange(1, 5)} {food}" for food in rng.sample(foods, 9)] for _ in range(30)]
    packing = [rng.sample(foods, 12) for _ in range(30)]
    forms = [[f"{sign}: {rng.randrange(200)}" for sign in signs] for _ in range(30)]
    for lists in (recipes, packing, forms):
        texts = ["\n".join([*lines, story]) for lines, story in zip(lists, stories(30, seed=1), strict=True)]
        assert plan_cleanup(texts).proposed["cut"].rows == 0
        mixed = site(30)[0] + texts
        assert apply_cleanup(mixed, plan_cleanup(mixed)).records[30:] == texts


def test_pages_that_share_nothing_have_no_furniture():
    rng = random.Random(1)
    lists = ["\n".join(sentence(rng, words=2)[:-1] for _ in range(40)) for _ in range(20)]
    assert plan_cleanup(lists).rows == ()
