import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index, InputError, compare, score
from selfrep_sa.scoring.views.tables import scores_exhibit

AD = "Click here for all the latest news."


def test_each_group_is_scored_as_if_it_were_alone(tmp_path):
    steps = {"10": [f"A wins. {AD}", f"B loses. {AD}", "C is a draw."], "2": ["A wins.", f"B loses. {AD}"]}
    records = [
        {"meta": {"step": int(step)}, "article": f"Match {number}", "summary": text}
        for step, texts in steps.items()
        for number, text in enumerate(texts)
    ]
    for corpus in (records, Index.of(records)):
        scored = score(corpus, by="step")
        assert [(group.name, group.score) for group in scored.groups] == [("2", 0), ("10", 2 / 3)]
        assert scored.groups[1].mean_repetition == score(steps["10"]).mean_repetition
    assert scored.groups[1].matched.documents == 2
    assert [row[0] for row in scores_exhibit([scored]).rows][1:] == ["step = 2", "step = 10"]
    assert json.dumps(scored.to_dict()["groups"][0]["read"])


def test_a_field_with_a_value_for_each_record_is_refused():
    with pytest.raises(InputError, match="has over 200 values"):
        score([{"text": "a", "n": number} for number in range(201)], by="n")


@given(
    st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=24), min_size=1, max_size=5),
    st.sampled_from([4, 9]),
)
def test_loops_equal_brute_force(documents, n):
    grams = [[tuple(words[at : at + 8]) for at in range(len(words) - 7)] for words in documents]
    expected = sum(len(set(own)) < len(own) for own in grams) / len(documents)
    assert score([" ".join(words) for words in documents], n=n).loops == expected


def test_an_index_scores_the_same_documents_as_its_file():
    titled = [{"text": f"Story {number}.", "title": f"{number}: {AD}"} for number in range(3)]
    pairs = [{"prompt": f"Ask {number}", "chosen": f"Say {number}", "rejected": AD} for number in range(3)]
    for records in (titled, pairs):
        for scored in (score(records), score(Index.of(records))):
            assert (scored.documents, scored.score) == (3, 0) and scored.read.left_out


def test_the_turns_of_a_conversation_do_not_repeat_each_other():
    def chat(*answers):
        return {
            "messages": [
                {"role": role, "content": text} for text in answers for role in ("user", "assistant")
            ]
        }

    chats = [chat(f"One. {AD}", f"Two. {AD}"), chat("Three is different.")]
    for corpus in (chats, Index.of(chats)):
        assert (score(corpus).documents, score(corpus).holders, score(corpus).score) == (3, 2, 0)


@pytest.mark.parametrize(
    ("texts", "tokenizer"),
    [
        (["大桥今天关闭。更多新闻请点击这里。", "市场重新开放。更多新闻请点击这里。"], "words"),
        (["สะพานปิดวันนี้คลิกที่นี่เพื่ออ่านต่อ", "ตลาดเปิดแล้วคลิกที่นี่เพื่ออ่านต่อ"], "words"),
        (
            [
                "다리가 닫혔다. 더 많은 뉴스는 여기를 누르세요.",
                "시장이 열렸다. 더 많은 뉴스는 여기를 누르세요.",
            ],
            "paper",
        ),
        (['{"a":"b","c":"d"} and so on again', '{"e":"f","g":"h"} and so on again'], "paper"),
    ],
)
def test_the_headline_is_by_words_where_there_are_no_spaces(texts, tokenizer):
    (scored,) = compare([texts])
    assert (scored.tokenizer, scored.headline) == (tokenizer, 1)
    assert scores_exhibit([scored]).rows[0][2] == 1 and scored.per_summary.length.min() > 4
