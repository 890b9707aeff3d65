"""The commands of a stored index: `index`, `info` and `verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import Cluster, Json, Memory, with_reading
from selfrep_sa.corpus.options import ReadOptions

if TYPE_CHECKING:
    from selfrep_sa.index.store.opening import IndexInfo
    from selfrep_sa.views.tables import Exhibit


Stored = Annotated[Path, typer.Argument(metavar="INDEX", help="The folder of a stored index.")]


@with_reading
def index(
    files: Annotated[
        list[Path], typer.Argument(help="Files or folders; input=FILE and target=FILE are parallel.")
    ],
    *,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="INDEX", help="The folder to build or add to.")
    ],
    tokenizer: Annotated[
        str | None, typer.Option(metavar="NAME", help="words (default), paper or hf:MODEL.")
    ] = None,
    memory: Memory = None,
    shard_tokens: Annotated[int | None, typer.Option(metavar="N", help="The most tokens in a shard.")] = None,
    cluster: Cluster = None,
    as_json: Json = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the index, instead of adding to it.")
    ] = False,
    reading: ReadOptions,
) -> None:
    """Build a stored index, resume a build, or add files to an index."""
    from selfrep_sa.index.build.building import build_index

    with connect(cluster) as executor:
        built = build_index(
            files,
            output,
            tokenizer=tokenizer,
            shard_tokens=shard_tokens,
            memory=memory,
            executor=executor,
            force=force,
            **reading,
        )
    _show(built, as_json)


def info(folder: Stored, *, as_json: Json = False) -> None:
    """Show what a stored index holds."""
    from selfrep_sa.index.store import opening as store

    _show(store.info(folder), as_json)


def verify(folder: Stored, *, as_json: Json = False) -> None:
    """Check every file of a stored index against its checksum."""
    from selfrep_sa.index.store import opening as store

    _show(store.verify(folder), as_json)
    if not as_json:
        print("OK: every checksum is right.")


def _show(described: "IndexInfo", as_json: bool) -> None:
    from selfrep_sa.views.json_output import print_json

    if as_json:
        print_json(described)
    else:
        _info_exhibit(described).show()


def _info_exhibit(info: "IndexInfo") -> "Exhibit":
    from selfrep_sa.views.tables import Exhibit

    notes = [
        f"Shards: {info.shards:,}. Size: {info.bytes / 1e6:,.1f} MB. Format: {info.format}. "
        f"Tokenizer: {info.tokenizer} ({info.tokenizer_revision}).",
        str(info.read),
    ]
    rows = [(role.role, role.documents, role.blank_documents, role.tokens) for role in info.roles]
    return Exhibit(f"Index {info.path}", ["Role", "Documents", "Blank, skipped", "Tokens"], rows, notes)
