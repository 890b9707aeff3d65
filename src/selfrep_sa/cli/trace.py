from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import Cluster, Json, with_reading
from selfrep_sa.corpus.options import ReadOptions, for_other_files

_SHOWN = 5
_INSTEAD = "Instead of PHRASE"
_HITS = "Which hits of a phrase (the counts stay complete)"

Summaries = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A system's summaries, to see what they repeat and amplify."),
]


@with_reading
def trace(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="PHRASE", help="In quotes, before --in.", show_default=False)
    ] = None,
    *,
    corpora: Annotated[
        list[Path], typer.Option("--in", metavar="CORPUS...", help="Files, folders or stored indexes.")
    ],
    phrases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Phrases, one a line.", rich_help_panel=_INSTEAD)
    ] = None,
    text: Annotated[
        str | None,
        typer.Option(
            "--text",
            metavar="TEXT",
            help="A whole text to mark up, with its sources.",
            rich_help_panel=_INSTEAD,
        ),
    ] = None,
    texts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file of such texts.", rich_help_panel=_INSTEAD)
    ] = None,
    summaries: Summaries = None,
    own_input: Annotated[
        str | None, typer.Option("--input", metavar="TEXT", help="What --text summarizes.")
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The inputs of --texts, or else of --summaries.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help=f"Hits or sources to show. Default: {_SHOWN}; 20 hits in JSON."
        ),
    ] = None,
    offset: Annotated[
        int, typer.Option(min=0, metavar="N", help="Skip this many hits first.", rich_help_panel=_HITS)
    ] = 0,
    role: Annotated[
        Literal["input", "target", "text"] | None,
        typer.Option(help="Show only the hits in this role.", rich_help_panel=_HITS),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=VALUE",
            help="Show only the hits in records with this value.",
            rich_help_panel=_HITS,
        ),
    ] = None,
    cluster: Cluster = None,
    as_json: Json = False,
    reading: ReadOptions,
) -> None:
    """Find where a phrase, or a whole text, came from."""
    # An option takes one value, so the B of `--in A B` arrives among the arguments, after the phrase.
    rest = list(arguments or ())
    given = sum(choice is not None for choice in (phrases, text, texts))
    phrase = rest.pop(0) if rest and not given else None
    if given + (phrase is not None) != 1:
        raise InputError("give one thing to trace: a PHRASE, --phrases FILE, --text TEXT or --texts FILE")
    if own_input is not None and text is None:
        raise InputError("--input goes with --text; for a file of inputs, use --inputs")
    if inputs is not None and text is not None:
        raise InputError("--inputs goes with --texts or --summaries; for one --text, use --input TEXT")
    whole = text is not None or texts is not None
    if whole and (offset or role or where):
        raise InputError("--offset, --role and --where choose the hits of a phrase, not of a whole text")
    page: dict = {"offset": offset, "role": role, "where": dict(map(_field_and_value, where or ()))}
    corpora = [*corpora, *map(_further_corpus, rest)]

    from selfrep_sa.tracing.trace_phrases import DEFAULT_HITS, trace_all
    from selfrep_sa.tracing.trace_texts import trace_text, trace_texts
    from selfrep_sa.tracing.views.terminal import print_text_traces, print_traces
    from selfrep_sa.views.json_output import print_json, print_json_list

    if limit is None:
        limit = DEFAULT_HITS if as_json and not whole else _SHOWN
    with connect(cluster) as executor:
        shared: dict = {"summaries": summaries, "limit": limit, "executor": executor, **reading}
        found: Any
        if text is not None:
            found = [trace_text(text, corpora, input=own_input, **shared)]
        elif texts is not None:
            found = trace_texts(texts, corpora, inputs=inputs, **shared)
        else:
            wanted = [phrase or ""] if phrases is None else _read_phrases(phrases, reading)
            found = trace_all(wanted, corpora, inputs=inputs, **page, **shared)
    if not as_json:
        (print_text_traces if whole else print_traces)(found)
    elif phrases or texts:
        print_json_list(found)
    else:
        print_json(found[0])


def _field_and_value(condition: str) -> tuple[str, str]:
    name, equals, value = condition.partition("=")
    if not equals:
        raise InputError(f"--where takes a field and its value, as in --where {name}=VALUE")
    return name, value


def _further_corpus(argument: str) -> Path:
    from os.path import exists, expanduser

    from selfrep_sa.corpus.sources import split_role

    looks_like_path = argument == "-" or "/" in argument or "*" in argument
    if not looks_like_path and not exists(expanduser(split_role(argument)[1])):  # noqa: PTH110, PTH111
        raise InputError(
            f"{argument[:200]}: no such file or folder. If it is part of the phrase, put the phrase "
            'in quotes, and first: selfrep trace "PHRASE" --in CORPUS...'
        )
    return Path(argument)


def _read_phrases(file: Path, reading: ReadOptions) -> list[str]:
    from selfrep_sa.corpus.sources import open_sources

    batches = (batch for source in open_sources(file, for_other_files(reading)) for batch in source.batches())
    phrases = [phrase for fields in batches for phrase in fields[-1].texts if phrase.strip()]
    if not phrases:
        raise InputError(f"{file} has no phrases; write one a line")
    return phrases
