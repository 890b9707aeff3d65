"""The pages of a saved audit, explanation or profile, from which links lead to the evidence."""

from typing import Any

import numpy as np
from flask import Blueprint, Response, abort

from selfrep_sa.base.errors import InputError
from selfrep_sa.explaining.views.sentences import noun
from selfrep_sa.profiling.views.plots import plots
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import distinct_labels
from selfrep_sa.web.arguments import page_arguments
from selfrep_sa.web.evidence_pages import outputs_page
from selfrep_sa.web.lists import Paging
from selfrep_sa.web.responses import page
from selfrep_sa.web.workbench import current_workbench, numbered

pages = Blueprint("results", __name__)

_AUDIT_LISTS = {
    "findings": "Findings",
    "lost": "Lost from the baseline",
    "families": "Every repeated phrase",
    "copied": "Copied from the inputs",
}


@pages.get("/audit/<int:number>")
def audit(number: int) -> Response:
    opened, asked, paging = numbered(current_workbench().audits, number), page_arguments(), Paging.asked()
    systems = opened.saved.data["systems"]
    chosen = asked.number("system", 0, len(systems) - 1)
    system = systems[chosen]
    # An audit of release 0.1.0 has no findings, so it opens at its families.
    always = {"findings", "families"} & system.keys()
    lists = {key: title for key, title in _AUDIT_LISTS.items() if key in always or system.get(key)}
    # A list that another system of the audit has may be missing for this one.
    listed = asked.choice("list", {key: key for key in _AUDIT_LISTS})
    listed = listed if listed in lists else next(iter(lists))
    entries = system[listed]
    if sought := WORDS.words(asked.optional_string("search") or ""):
        entries = [entry for entry in entries if _has_phrase(entry, sought)]
    return page(
        "audit_page.html",
        number=number,
        system=system,
        references=opened.saved.data["references"],
        system_number=chosen + 1,
        system_labels=dict(enumerate(distinct_labels([each["name"] for each in systems]))),
        outputs=None if listed == "lost" else opened.systems[chosen],
        lists=lists,
        listed=listed,
        entries=entries[paging.part],
        total=len(entries),
        paging=paging,
    )


@pages.get("/audit/<int:number>/system/<int:system>/finding/<int:rank>")
def listed_outputs(number: int, system: int, rank: int) -> Response:
    """List the outputs of a finding that names its records, as debris does, having no words to search for."""
    workbench = current_workbench()
    opened = numbered(workbench.audits, number)
    finding = numbered(numbered(opened.saved.data["systems"], system).get("findings", []), rank)
    place = opened.systems[system - 1]
    if place is None:
        raise InputError("the outputs of this audit could not be opened")
    outputs = workbench.systems[place]
    numbers = np.flatnonzero(np.isin(outputs.words.records.numbers(), finding["records"] or []))
    return outputs_page(outputs, numbers, finding["label"], [], verb="have")


@pages.get("/audit/<int:number>/report")
def audit_report(number: int) -> Response:
    """Show the one-file report that lies beside the audit's JSON, with its scores and plots."""
    report = numbered(current_workbench().audits, number).saved.path.with_suffix(".html")
    if not report.is_file():
        abort(404, f"{report} is missing")
    return Response(report.read_bytes(), mimetype="text/html")


@pages.get("/explanation/<int:number>")
def explanation(number: int) -> Response:
    """List the causes, or the outputs by risk; with `cause`, only the outputs that have that error."""
    opened, asked, paging = (
        numbered(current_workbench().explanations, number),
        page_arguments(),
        Paging.asked(),
    )
    saved = opened.saved
    lists = {"causes": "Errors by cause"} if saved.causes else {}
    lists["outputs"] = f"Riskiest {noun(saved)}s"
    rank = asked.number("cause", 0, len(saved.causes))
    listed = "outputs" if rank else asked.choice("list", {key: key for key in lists}) or next(iter(lists))
    kept = np.ones(len(saved.causes if listed == "causes" else saved.outputs), bool)
    if rank:
        kept &= [any(span.cause == rank for span in output.unsupported) for output in saved]
    if sought := asked.optional_string("search"):
        kept &= opened.searchable[listed].having(sought)
    shown = np.flatnonzero(kept)[paging.part].tolist()
    return page(
        "explanation_page.html",
        number=number,
        explanation=saved,
        headline=opened.headline,
        cause=saved.causes[rank - 1] if rank else None,
        lists=lists,
        listed=listed,
        entries=[saved.causes[k] for k in shown] if listed == "causes" else shown,
        total=int(kept.sum()),
        paging=paging,
    )


@pages.get("/explanation/<int:number>/output/<int:rank>")
def explained_output(number: int, rank: int) -> Response:
    workbench = current_workbench()
    opened = numbered(workbench.explanations, number)
    output, document, own_input = numbered(opened.saved.outputs, rank), None, None
    if opened.system is not None:
        system = workbench.systems[opened.system]
        records = system.words.records
        alike = np.flatnonzero((records.numbers() == output.record) & (records.turns() == (output.turn or 0)))
        document = next((k for k in alike.tolist() if system.words.text_of(k) == output.text), None)
        if document is not None and system.inputs is not None:
            own_input = system.inputs[document]
    return page(
        "explained_output_page.html",
        output=output,
        input=opened.saved.inputs[rank - 1] if rank <= len(opened.saved.inputs) else own_input,
        in_training=opened.saved.subject == "training pairs",
        system=opened.system,
        document=document,
    )


@pages.get("/profile/<int:number>")
def profile(number: int) -> Response:
    opened = numbered(current_workbench().profiles, number)
    return page("profile.html", profile=opened, plots=plots(opened))


def _has_phrase(entry: dict[str, Any], tokens: list[str]) -> bool:
    return any(" ".join(tokens) in " ".join(wording["tokens"]) for wording in (entry, *entry["variants"]))
