"""The table of known layouts. To support another, add a row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownLayout:
    """Where one kind of file keeps its texts.

    Fields are given by selectors, separated by spaces. A selector is a field's path, or a kind of name from
    `names.py` in angle brackets; `<turns>` is any field that holds turns of a conversation. A `|` separates
    alternatives, of which the first that selects anything is used.
    """

    name: str
    marks: str
    """The first row of which a file has one of these fields is that file's layout."""
    targets: str
    inputs: str = "<system> <prompt> <input> <text>"
    references: str = "<reference> <answer>"
    rejected: str = ""
    negative_label: str = ""
    """A field that is false where a record's answers are examples of what not to say."""
    id: str = ""
    several_outputs: bool = False
    """Whether the items of a list of targets are each an output."""


def _generated(name: str, targets: str, **others: str) -> KnownLayout:
    return KnownLayout(name, targets, targets, several_outputs=True, **others)


_ANSWERS = "<generated> <response> <reference> <answer>"
_SUMMARIES = "<generated> <summary> <reference>"
_ARTICLES = "<prompt> <input> <text>"

KNOWN_LAYOUTS = (
    _generated(
        "OpenAI batch",
        "response.body.choices.message.content | response.body.choices.text "
        "| response.body.output.content.text",
        id="custom_id",
    ),
    _generated("Anthropic batch", "result.message.content.text", id="custom_id"),
    _generated("chat completion", "choices.message.content | response.choices.message.content"),
    _generated("MT-Bench", "choices.turns"),
    _generated(
        "lm-eval",
        "filtered_resps | resps",
        inputs="arguments.gen_args_0.arg_0 | <prompt> <input> | arguments.0.0",
        references="target",
        id="doc_id",
    ),
    _generated("fairseq", "H-line", inputs="S-line", references="T-line"),
    _generated("LLaMA-Factory", "predict", references="label | <reference> <answer>"),
    KnownLayout("preference", "<chosen>", "<chosen>", references="", rejected="<rejected>"),
    KnownLayout("chat", "<turns>", _ANSWERS + " <summary>", negative_label="label | kto_tag"),
    KnownLayout("table", "<summary>", _SUMMARIES + " <response>", _ARTICLES, "<reference>"),
    KnownLayout("instruction", "<prompt> <response> <answer>", _ANSWERS, negative_label="label | kto_tag"),
    KnownLayout("table", "", _SUMMARIES, _ARTICLES, "<reference>"),
)
