"""Running the transformers trainer, from its last whole checkpoint."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import sort_checkpoints

from selfrep_sa.base.arrays import I32
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes, task
from selfrep_sa.corpus.conversations import Message
from selfrep_sa.models.settings import Training
from selfrep_sa.models.summarizer import Summarizer, choose_device, choose_dtype, memory_advice
from selfrep_sa.models.training_pairs import ModelInput, any_instructed

_NO_LOSS = -100
_LOG_EVERY = 50


def train(
    name: str,
    inputs: Sequence[ModelInput],
    targets: Sequence[Message],
    training: Training,
    checkpoints: Path,
    to: Path,
) -> dict[str, Any]:
    """Fine-tune the model `name`, save it in the folder `to`, and return what is worth recording."""
    transformers.set_seed(training.seed)
    summarizer = Summarizer.load(name, training.prompt, instructed=any_instructed(inputs))
    target_limit = min(training.max_target_tokens, (summarizer.positions("decoder") or 1 << 30) - 1)
    labels, cut_targets = summarizer.encode_targets(inputs, targets, target_limit)
    longest_target = max(map(len, labels))
    input_limit = summarizer.input_limit(training.max_input_tokens, longest_target + 1)
    encoded, cut_inputs = summarizer.encode(inputs, input_limit)
    summarizer.adopt(input_limit, longest_target)
    summarizer.tokenizer.padding_side = "right"
    device = choose_device("cpu" if training.cpu else None)
    # The trainer gives a batch to each GPU, so the user's batch is shared among them.
    gpus = torch.cuda.device_count() if device.type == "cuda" else 1
    arguments = transformers.TrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=training.epochs,
        max_steps=training.steps or -1,
        per_device_train_batch_size=max(training.batch_size // gpus, 1),
        gradient_accumulation_steps=training.accumulate,
        learning_rate=training.learning_rate,
        seed=training.seed,
        save_steps=training.save_every,
        save_total_limit=1,
        logging_steps=_LOG_EVERY,
        use_cpu=device.type == "cpu",
        bf16=choose_dtype(device) == torch.bfloat16,
        use_cache=True,  # The trainer copies this into the saved configuration, where generation needs it.
        dataloader_pin_memory=device.type == "cuda",
        disable_tqdm=True,
        report_to="none",
    )
    with ExitStack() as stack, memory_advice():
        trainer = transformers.Trainer(
            model=summarizer.model,
            args=arguments,
            train_dataset=_Pairs(encoded, labels, summarizer.causal),
            data_collator=transformers.DataCollatorForSeq2Seq(summarizer.tokenizer, summarizer.model),
            processing_class=summarizer.tokenizer,
            callbacks=[_Progress(stack)],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        try:
            trainer.train(resume_from_checkpoint=_last_whole_checkpoint(checkpoints))
            trainer.save_model(str(to))
        except (SafetensorError, RuntimeError) as error:
            # torch.save reports a failed write as a RuntimeError of its zip container.
            if isinstance(error, RuntimeError) and "inline_container" not in str(error):
                raise
            raise InputError(f"cannot save or resume in {checkpoints}: {error}. Is the disk full?") from error
    return {
        "prompt": summarizer.prompt,
        "max_input_tokens": input_limit,
        "truncated_inputs": sum(cut_inputs),
        "truncated_targets": sum(cut_targets),
        "pairs_per_step": arguments.train_batch_size * arguments.world_size * training.accumulate,
        "steps": trainer.state.global_step,
        "losses": [[entry["step"], entry["loss"]] for entry in trainer.state.log_history if "loss" in entry],
        "device": str(device),
        "bf16": arguments.bf16,
    }


def _last_whole_checkpoint(folder: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint whose state can be read is whole."""
    for checkpoint in reversed(sort_checkpoints(str(folder))):
        try:
            state = json.loads(Path(checkpoint, TRAINER_STATE_NAME).read_bytes())
        except (FileNotFoundError, ValueError):
            continue
        notes.info(f"Resuming after step {state['global_step']:,}.")
        return checkpoint
    return None


@dataclass(frozen=True, eq=False)
class _Pairs:
    inputs: list[I32]
    targets: list[I32]
    causal: bool

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, number: int) -> dict[str, list[int]]:
        read, written = self.inputs[number].tolist(), self.targets[number].tolist()
        if self.causal:
            return {"input_ids": read + written, "labels": [_NO_LOSS] * len(read) + written}
        return {"input_ids": read, "labels": written}


class _Progress(transformers.TrainerCallback):
    def __init__(self, stack: ExitStack):
        self._stack = stack

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._advance = self._stack.enter_context(task("Fine-tuning", state.max_steps))
        self._advance(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._advance(1)
        control.should_log |= state.global_step == state.max_steps
        # The model itself is saved next; a last checkpoint would only triple the writing.
        control.should_save &= state.global_step < state.max_steps

    def on_log(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if "loss" in others["logs"]:
            notes.info(
                f"Step {state.global_step:,} of {state.max_steps:,}: loss {others['logs']['loss']:.3f}"
            )
