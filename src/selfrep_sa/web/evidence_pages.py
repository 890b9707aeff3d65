"""The evidence for a phrase: every training hit, every output that has it, and the whole record of a hit."""

from dataclasses import dataclass

import numpy as np
from flask import Blueprint, Response, abort

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.base.errors import InputError
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.trace_phrases import trace_phrases
from selfrep_sa.tracing.usage import usages
from selfrep_sa.tracing.views.segments import split_at_phrase
from selfrep_sa.tracing.views.sentences import ROLE_NOUNS
from selfrep_sa.views.wording import distinct_labels
from selfrep_sa.web.arguments import MAX_OFFSET, page_arguments
from selfrep_sa.web.lists import Paging
from selfrep_sa.web.responses import page
from selfrep_sa.web.tracing_pages import filtered_trace
from selfrep_sa.web.workbench import current_workbench

pages = Blueprint("evidence", __name__)

_EDGES = {"start": "open with", "end": "close with", "both": "consist of"}
_VARIANTS_SHOWN = 10


@dataclass(frozen=True)
class _Output:
    """An output and its input, each split at the occurrences of a phrase."""

    number: int
    record: int
    id: str | None
    text: list[str]
    input: list[str] | None


@pages.get("/phrase")
def phrase() -> Response:
    asked, workbench, paging = page_arguments(), current_workbench(), Paging.asked()
    text, corpora = asked.string("q"), workbench.corpora
    trace = trace_phrases([text], corpora, None, _VARIANTS_SHOWN)[0]
    names = [index.name for index in corpora]
    return page(
        "phrase_page.html",
        phrase=text,
        trace=trace,
        usages=[usages(system, Phrases.of_words([trace.tokens]), corpora)[0] for system in workbench.systems],
        listed=filtered_trace(text, asked, paging.size, with_usage=False) if trace.occurrences else None,
        paging=paging,
        where=asked.pairs("where"),
        corpus_labels=dict(zip(names, distinct_labels(names), strict=True)),
        roles={count.role: f"{ROLE_NOUNS[count.role].capitalize()}s" for count in trace.counts},
        metadata_names=list(
            dict.fromkeys(name for index in corpora for name in index.records.metadata_names)
        ),
    )


@pages.get("/outputs")
def outputs() -> Response:
    asked = page_arguments()
    system, text = current_workbench().system(asked), asked.string("q")
    if system is None:
        raise InputError("no outputs are open; give `selfrep serve` an audit, or --summaries")
    tokens = WORDS.words(text)
    if not tokens:
        raise InputError("the phrase has no letters or digits, so there is nothing to look for")
    edge = asked.choice("at", {edge: edge for edge in _EDGES})
    numbers, supported = _outputs_with(system, tokens, edge)
    wanted = asked.choice("input", {"has": True, "lacks": False})
    return outputs_page(
        system,
        numbers if wanted is None else numbers[supported == wanted],
        text,
        tokens,
        verb=_EDGES.get(edge, "have"),
        holding=len(numbers),
        supported=int(supported.sum()),
    )


def outputs_page(
    system: Collection, numbers: I64, phrase: str, tokens: list[str], **more: object
) -> Response:
    """List some of a system's outputs beside their inputs, with the tokens of a phrase highlighted."""
    systems, paging = current_workbench().systems, Paging.asked()
    return page(
        "outputs_page.html",
        phrase=phrase,
        tokens=tokens,
        system=system,
        system_number=systems.index(system),
        system_labels=dict(enumerate(distinct_labels([each.name for each in systems]))),
        outputs=[_output(system, number, tokens) for number in numbers[paging.part].tolist()],
        total=len(numbers),
        paging=paging,
        **more,
    )


@pages.get("/record")
def record() -> Response:
    asked = page_arguments()
    file, number = asked.string("file"), asked.number("record", 1, MAX_OFFSET)
    found = current_workbench().record(file, number)
    if found is None:
        abort(404, f"the corpora that are open have no record {number:,} of {file}")
    text = asked.optional_string("q") or ""
    texts = [split_at_phrase(document.text, WORDS.words(text)) for document in found.documents]
    first_found = next((k for k, parts in enumerate(texts) if len(parts) > 1), None)
    return page("record_page.html", record=found, phrase=text, texts=texts, first_found=first_found)


def _outputs_with(system: Collection, tokens: list[str], edge: str | None) -> tuple[I64, Bool]:
    """Find the outputs that have a phrase, and tell for each whether its input has it too."""
    index = system.words
    places = np.sort(index.places_of(Phrases.of_words([tokens]))[1])
    if edge in ("start", "both"):
        places = places[index.tokens_at(places - 1) == 0]
    if edge in ("end", "both"):
        places = places[index.tokens_at(places + len(tokens)) == 0]
    numbers, firsts = np.unique(index.documents_at(places), return_index=True)
    support = np.zeros(len(firsts)) if system.support is None else system.support[places[firsts]]
    return numbers, support >= len(tokens)


def _output(system: Collection, number: int, tokens: list[str]) -> _Output:
    record, text = system.words.records.of_document(number), system.words.text_of(number)
    own_input = None if system.inputs is None else split_at_phrase(system.inputs[number], tokens)
    return _Output(number, record.record, record.id, split_at_phrase(text, tokens), own_input)
