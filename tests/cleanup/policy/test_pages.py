import random

import pytest
from stories import sentence, stories

from selfrep_sa import apply_cleanup, plan_cleanup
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


def test_pages_that_share_nothing_have_no_furniture():
    rng = random.Random(1)
    lists = ["\n".join(sentence(rng, words=2)[:-1] for _ in range(40)) for _ in range(20)]
    assert plan_cleanup(lists).rows == ()
