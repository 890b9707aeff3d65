from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.options import Force, with_reading
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.models.settings import Decoding
from selfrep_sa.views.wording import printable

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A name on the Hugging Face hub, or a folder.")]
Prompt = Annotated[
    str | None, typer.Option(help="What the model reads, with {input} for the document. Default: its own.")
]
MaxInputTokens = Annotated[
    int | None, typer.Option(help="Longer inputs are truncated and counted. Default: the model's limit.")
]


@with_reading
def generate(
    model: Model,
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders of documents to summarize.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .jsonl file, ready for `audit`.")],
    *,
    avoid: Annotated[
        Path | None,
        typer.Option(help="An audit's report.json, or a .txt of phrases: write them only if the input does."),
    ] = None,
    max_length: Annotated[
        int | None, typer.Option(help="Most tokens in a summary; lowers the minimum to fit.")
    ] = None,
    min_length: Annotated[int | None, typer.Option(help="Fewest tokens in a summary.")] = None,
    beams: Annotated[int | None, typer.Option(help="1 is greedy search.")] = None,
    prompt: Prompt = None,
    max_input_tokens: MaxInputTokens = None,
    batch_size: Annotated[int | None, typer.Option(help="Default: 32 on a GPU, else 8.")] = None,
    device: Annotated[str | None, typer.Option(help="Such as cpu or cuda:1. Default: a GPU if any.")] = None,
    float32: Annotated[bool, typer.Option("--float32", help="Do not use bfloat16 on a GPU.")] = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Summarize documents with a model. Run it again to resume."""
    from selfrep_sa.models import generation

    decoding = Decoding(prompt, max_input_tokens, max_length, min_length, beams, batch_size, device, float32)
    done = generation.generate(model, inputs, output, decoding, avoid=avoid or (), force=force, **reading)
    print(
        f"{len(done.summaries) - done.blank:,} summaries are in {printable(str(done.path))}. "
        f"Inputs truncated to {done.settings['max_input_tokens']:,} tokens: {done.truncated:,}. "
        f"Blank inputs: {done.blank:,}."
    )
