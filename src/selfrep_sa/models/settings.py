"""What a user can choose about generation and fine-tuning. Importing this needs no torch."""

from __future__ import annotations

from dataclasses import dataclass

from selfrep_sa.base.errors import InputError

PLACEHOLDER = "{input}"


@dataclass(frozen=True)
class Decoding:
    """How outputs are generated. `None` leaves a choice to the model.

    Attributes:
        prompt: What the model reads, with `{input}` for the document or the user's last message.
        max_input_tokens: Longer inputs are truncated and counted.
        max_length: The most tokens in an output. The minimum length is lowered to fit.
        min_length: The fewest tokens in an output.
        beams: The width of the beam search; 1 is greedy search.
        batch_size: The default is 32 on a GPU, and otherwise 8.
        device: Such as "cpu" or "cuda:1". The default is a GPU if there is one.
        float32: Do not use bfloat16 on a GPU.
    """

    prompt: str | None = None
    max_input_tokens: int | None = None
    max_length: int | None = None
    min_length: int | None = None
    beams: int | None = None
    batch_size: int | None = None
    device: str | None = None
    float32: bool = False

    def __post_init__(self) -> None:
        _check_prompt(self.prompt)
        _check_least(self, max_input_tokens=1, max_length=2, min_length=0, beams=1, batch_size=1)
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise InputError(f"min_length {self.min_length} is above max_length {self.max_length}; lower it")


@dataclass(frozen=True)
class Training:
    """How a model is fine-tuned. `None` leaves a choice to the model.

    Attributes:
        prompt: What the model reads, with `{input}` for the document or the user's last message.
        max_input_tokens: Longer inputs are truncated and counted.
        max_target_tokens: Longer targets are truncated and counted.
        epochs: The number of passes over the corpus.
        steps: A number of optimizer steps, in place of `epochs`.
        batch_size: The pairs in a batch, which several GPUs share.
        accumulate: The number of batches in each optimizer step.
        learning_rate: The rate at the start. It falls linearly to 0.
        seed: Decides the order of the data, and dropout.
        save_every: The steps between the checkpoints from which a stopped run resumes.
        cpu: Use no GPU.
    """

    prompt: str | None = None
    max_input_tokens: int | None = None
    max_target_tokens: int = 256
    epochs: float = 3.0
    steps: int | None = None
    batch_size: int = 8
    accumulate: int = 1
    learning_rate: float = 5e-5
    seed: int = 0
    save_every: int = 500
    cpu: bool = False

    def __post_init__(self) -> None:
        _check_prompt(self.prompt)
        _check_least(
            self, max_input_tokens=1, max_target_tokens=2, steps=1, batch_size=1, accumulate=1, save_every=1
        )
        for name in ("epochs", "learning_rate"):
            if not 0 < getattr(self, name) < float("inf"):
                raise InputError(f"{name} is {getattr(self, name)}; it must be above 0")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed}; it must be from 0 to {2**32 - 1}")


def _check_prompt(prompt: str | None) -> None:
    if prompt is not None and prompt.count(PLACEHOLDER) != 1:
        raise InputError(f"the prompt {prompt!r} must hold {PLACEHOLDER} once, where the document goes")


def _check_least(settings: object, **least: int) -> None:
    for name, bound in least.items():
        value = getattr(settings, name)
        if value is not None and value < bound:
            raise InputError(f"{name} is {value}; it must be {bound} or more")
