from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.generate import MaxInputTokens, Model, Prompt
from selfrep_sa.cli.options import Force, with_reading
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.models.settings import Training
from selfrep_sa.views.wording import printable


@with_reading
def finetune(
    model: Model,
    corpus: Annotated[list[Path], typer.Argument(help="Files or folders with inputs and targets.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the fine-tuned model.")],
    *,
    epochs: Annotated[float, typer.Option(help="Passes over the corpus.")] = Training.epochs,
    steps: Annotated[int | None, typer.Option(help="Optimizer steps, in place of --epochs.")] = None,
    batch_size: Annotated[int, typer.Option(help="Pairs in a batch; GPUs share it.")] = Training.batch_size,
    accumulate: Annotated[int, typer.Option(help="Batches to each step.")] = Training.accumulate,
    learning_rate: Annotated[float, typer.Option(help="Falls linearly to 0.")] = Training.learning_rate,
    prompt: Prompt = None,
    max_input_tokens: MaxInputTokens = None,
    max_target_tokens: Annotated[
        int, typer.Option(help="Longer targets are truncated and counted.")
    ] = Training.max_target_tokens,
    seed: Annotated[int, typer.Option(help="Of the order of the data, and of dropout.")] = Training.seed,
    save_every: Annotated[int, typer.Option(help="Steps between checkpoints.")] = Training.save_every,
    cpu: Annotated[bool, typer.Option("--cpu", help="Use no GPU.")] = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Fine-tune a summarizer. Run it again to resume."""
    from selfrep_sa.models import finetuning

    training = Training(
        prompt=prompt,
        max_input_tokens=max_input_tokens,
        max_target_tokens=max_target_tokens,
        epochs=epochs,
        steps=steps,
        batch_size=batch_size,
        accumulate=accumulate,
        learning_rate=learning_rate,
        seed=seed,
        save_every=save_every,
        cpu=cpu,
    )
    done = finetuning.finetune(model, corpus, output, training, force=force, **reading)
    print(
        f"The model is in {printable(str(done.path))}: {done.steps:,} steps on {done.pairs:,} pairs, "
        f"last loss {done.loss:.3f}. Truncated inputs: {done.truncated_inputs:,}. "
        f"Truncated targets: {done.truncated_targets:,}."
    )
