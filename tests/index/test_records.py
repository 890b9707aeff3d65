"""An index knows the record, turn, metadata and inputs of each document, however it is cut into shards."""

from dataclasses import replace

import numpy as np
from corpora import shard_sizes
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.index.loading import load_corpora
from selfrep_sa.index.store.shard_file import open_shard, store_shard
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS

conversations = st.lists(st.lists(st.sampled_from(["input", "target"]), max_size=5), min_size=1, max_size=6)


def chat_index(roles_by_record, shard_tokens):
    """Two files with the same conversations. A turn's text names its file, record and turn."""
    batches = []
    for source in range(2):
        fields = []
        for role in ("input", "target"):
            places = [
                (record, turn)
                for record, roles in enumerate(roles_by_record, 1)
                for turn, own in enumerate(roles, 1)
                if own == role
            ]
            records, turns = np.array(places, np.int64).reshape(-1, 2).T.copy()
            texts = Texts.of(f"{source} {record} {turn}" for record, turn in places)
            metadata = {f"topic{source}": Texts.of(f"t{record}" for record, _ in places)}
            fields.append(Documents(f"f{source}", "messages", role, texts, records, None, turns, metadata))
        batches.append((source, tuple(fields)))
    return Index.of_batches("chats", batches, WORDS, shard_tokens)


@given(conversations, shard_sizes)
def test_the_input_of_a_turn_is_all_that_precedes_it(roles_by_record, shard_tokens):
    index = chat_index(roles_by_record, shard_tokens)
    everything = np.arange(index.documents)[::-1].copy()
    texts = list(index.records.texts(everything))
    assert texts == [index.text_of(document) for document in everything]
    owners, inputs = index.records.inputs_of(everything)
    for owner, text in enumerate(texts):
        source, record, turn = map(int, text.split())
        assert sorted(index.records.texts(inputs[owners == owner])) == [
            f"{source} {record} {earlier}" for earlier in range(1, turn)
        ]
        whole = index.records.find(f"f{source}", record)
        assert whole == index.records.of_document(everything[owner])
        assert [document.role for document in whole.documents] == roles_by_record[record - 1]
        assert whole.metadata == {f"topic{source}": f"t{record}"}
    assert list(index.records.metadata("topic1", everything)) == [
        f"t{text.split()[1]}" if text[0] == "1" else "" for text in texts
    ]
    assert index.records.find("f0", 99) is None


def test_parallel_files_are_linked_where_their_record_numbers_differ(tmp_path):
    inputs = Documents("in.jsonl", "text", "input", Texts.of(["one", "two"]), np.array([1, 3]))
    targets = Documents("out.txt", "text", "target", Texts.of(["1st", "2nd"]), np.array([1, 2]))
    targets = replace(targets, turns=np.array([0, 0]), rejected=np.array([False, True]))
    index = Index.of_batches("pairs", [(0, (inputs, targets))], WORDS)
    for shard in index.shards:
        store_shard(shard, tmp_path / shard.role)
    stored = replace(index, shards=tuple(open_shard(tmp_path / role, role) for role in index.roles))
    for opened in (index, stored):
        record = opened.records.find("out.txt", 2)
        assert [(d.text, d.rejected) for d in record.documents] == [("two", False), ("2nd", True)]


def test_a_list_of_conversations_is_one_corpus():
    chats = [[{"role": "user", "content": "Any rain?"}, {"role": "assistant", "content": "No rain."}]] * 3
    assert [index.documents for index in load_corpora(chats, {})] == [6]
    assert [index.documents for index in load_corpora([chats, chats[:1]], {})] == [6, 2]
