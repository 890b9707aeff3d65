"""A transformers model, set up as a summarizer: its prompt, its limits and its decoding defaults."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch.nn.attention import SDPBackend, sdpa_kernel

from selfrep_sa.base.arrays import I32
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import task
from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.conversations import Message
from selfrep_sa.models.chats import Chat, message_text
from selfrep_sa.models.decoding import (
    FIXED_SETTINGS,
    answer_in,
    effective_settings,
    is_reasoning_tag,
    special_token_ids,
    task_settings,
)
from selfrep_sa.models.settings import PLACEHOLDER, Decoding
from selfrep_sa.models.training_pairs import ModelInput
from selfrep_sa.text.texts import well_formed

_T5_FAMILY = ("t5", "mt5", "umt5", "longt5")
_INSTRUCTION = f"Summarize the following text.\n\n{PLACEHOLDER}"
_UNSTATED_INPUT_TOKENS = 1024
_TOKENIZED_AT_ONCE = 512
_REASONING_TAG_TOKENS = 12  # at the end of a prompt, enough to hold a tag that opens reasoning
# No text has this many characters a token, so what lies beyond would be truncated anyway.
_CHARACTERS_PER_TOKEN = 50
# All but cuDNN's, which plans afresh for each new shape: in generation, at every step.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True, eq=False)
class Summarizer:
    model: Any
    tokenizer: Any
    prompt: str

    @classmethod
    def load(
        cls,
        name: str,
        prompt: str | None = None,
        dtype: torch.dtype = torch.float32,
        *,
        instructed: bool = False,
    ) -> Summarizer:
        """Load from the hub or a folder. Code that comes with a model is never run.

        If the inputs are `instructed`, they say what to do, so the default prompt does not ask for a summary.
        """
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            seq2seq = config.is_encoder_decoder
            loader = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = loader.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"cannot load the model {name}: {cause}\n"
                "Name a sequence-to-sequence or causal model on the hub, or a folder that holds one."
            ) from error
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        if seq2seq and not hasattr(model, "_reorder_cache"):
            model._reorder_cache = _reorder_self_attention
        return cls(model, tokenizer, prompt or _default_prompt(config, tokenizer, instructed))

    @property
    def causal(self) -> bool:
        return not self.model.config.is_encoder_decoder

    def positions(self, side: Literal["encoder", "decoder"]) -> int | None:
        """The longest sequence that the encoder or the decoder can hold, if it has such a limit."""
        config = self.model.config
        own = getattr(config, side, None) or config
        names = f"max_{side}_position_embeddings", "max_position_embeddings"
        return next(filter(None, (getattr(own, name, None) for name in names)), None)

    def decoding(self, chosen: Decoding) -> dict[str, Any]:
        """The effective decoding settings, which must fit the model."""
        return effective_settings(self.model, chosen, self.positions("decoder"))

    def input_limit(self, wanted: int | None, output_tokens: int) -> int:
        """How many tokens of prompt and document the model is given."""
        positions = self.positions("encoder")
        room = positions and positions - self.causal * output_tokens
        if wanted and room is not None and wanted > room:
            raise InputError(f"this model has room for {room} input tokens, not {wanted}; ask for fewer")
        stated = self.tokenizer.model_max_length
        stated = stated if stated < transformers.tokenization_utils_base.LARGE_INTEGER else None
        limits = [limit for limit in (room, stated) if limit is not None]
        limit = wanted or min(limits, default=_UNSTATED_INPUT_TOKENS)
        if limit <= len(self._tokenize([""])[0]):
            raise InputError(f"{limit} input tokens leave no room for a document; allow more")
        return limit

    def encode(self, inputs: Sequence[ModelInput], limit: int) -> tuple[list[I32], list[bool]]:
        """The tokens of each input in its prompt, and whether it was truncated.

        A long conversation first loses its earliest exchanges. The prompt's end is never cut.
        """
        characters = limit * _CHARACTERS_PER_TOKEN
        encoded, truncated = [], []
        with task("Tokenizing", len(inputs)) as advance:
            for start in range(0, len(inputs), _TOKENIZED_AT_ONCE):
                some = inputs[start : start + _TOKENIZED_AT_ONCE]
                clipped = [asked[:characters] if isinstance(asked, str) else asked for asked in some]
                for whole, asked, ids in zip(some, clipped, self._tokenize(clipped), strict=True):
                    truncated.append(len(ids) > limit or asked != whole)
                    encoded.append(np.array(self._within(limit, asked, ids), np.int32))
                advance(len(some))
        return encoded, truncated

    def encode_targets(
        self, inputs: Sequence[ModelInput], answers: Sequence[Message], limit: int
    ) -> tuple[list[I32], list[bool]]:
        """The tokens that the model should write, its end mark included, and whether each was truncated."""
        texts = [
            asked.templated_answer(self.tokenizer, answer)
            if self._has_template and isinstance(asked, Chat)
            else message_text(answer)
            for asked, answer in zip(inputs, answers, strict=True)
        ]
        texts = [well_formed(text[: limit * _CHARACTERS_PER_TOKEN]) for text in texts]
        rows = self.tokenizer(text_target=texts, add_special_tokens=not self.causal, verbose=False).input_ids
        if self.causal:
            end = self.tokenizer.eos_token_id
            rows = [[*takewhile(lambda token: token != end, ids), end] for ids in rows]
        encoded = [np.array(ids[:-1][: limit - 1] + ids[-1:], np.int32) for ids in rows]
        return encoded, [len(ids) > limit for ids in rows]

    @sdpa_kernel(_ATTENTION_KERNELS)
    def summarize(self, encoded: Sequence[I32], decoding: dict[str, Any], processors: list[Any]) -> list[str]:
        """One batch."""
        side = "left" if self.causal else "right"
        batch = self.tokenizer.pad(
            {"input_ids": [ids.tolist() for ids in encoded]}, padding_side=side, return_tensors="pt"
        ).to(self.model.device)
        prompt_tokens = batch.input_ids.shape[1] if self.causal else 0
        lengths = {key: decoding[key] + prompt_tokens for key in ("min_length", "max_length")}
        written = self.model.generate(
            **batch,
            **decoding | lengths | FIXED_SETTINGS,
            **{"tokenizer": self.tokenizer} if "stop_strings" in decoding else {},
            pad_token_id=self.tokenizer.pad_token_id,
            logits_processor=transformers.LogitsProcessorList(processors),
        )
        answers = []
        for prompt, ids in zip(encoded, written[:, prompt_tokens:].tolist(), strict=True):
            ending = self._decode(prompt[-_REASONING_TAG_TOKENS:].tolist()) if self.causal else ""
            answers.append(answer_in(self._decode(ids), ending, decoding.get("stop_strings", ())))
        return answers

    def adopt(self, input_limit: int, longest_target: int) -> None:
        """Make the prompt and the lengths of fine-tuning the defaults that are saved with the model."""
        decoding = self.decoding(Decoding(min_length=0, max_length=longest_target + 1))
        self.model.config.task_specific_params = {"summarization": decoding | {"prompt": self.prompt}}
        self.tokenizer.model_max_length = input_limit
        with suppress(ValueError):
            if self.causal:
                self.model.generation_config.validate(strict=True)
                return
        # transformers refuses to save a setting without effect, and would do so only after the training.
        kept = {
            key: value for key, value in decoding.items() if not (self.causal and key.endswith("_length"))
        }
        self.model.generation_config = transformers.GenerationConfig(**kept, **special_token_ids(self.model))

    @cached_property
    def _silent_tokens(self) -> set[int]:
        """The special tokens, except those that mark reasoning."""
        added = self.tokenizer.added_tokens_decoder
        special = {*self.tokenizer.all_special_ids, *(id for id, token in added.items() if token.special)}
        return special - {id for id, token in added.items() if is_reasoning_tag(token.content)}

    def _decode(self, ids: list[int]) -> str:
        text = self.tokenizer.decode([id for id in ids if id not in self._silent_tokens])
        return text.replace("<n>", "\n") if "pegasus" in self.model.config.model_type else text

    @property
    def _has_template(self) -> bool:
        return self.causal and self.tokenizer.chat_template is not None

    def _tokenize(self, inputs: Sequence[ModelInput]) -> list[list[int]]:
        chats = [_as_chat(asked).with_prompt(self.prompt) for asked in inputs]
        texts = [
            chat.templated(self.tokenizer) if self._has_template else chat.transcript() for chat in chats
        ]
        texts = list(map(well_formed, texts))
        return self.tokenizer(texts, add_special_tokens=not self._has_template, verbose=False).input_ids

    def _within(self, limit: int, asked: ModelInput, ids: list[int]) -> list[int]:
        while len(ids) > limit and isinstance(asked, Chat) and (shorter := asked.without_first_exchange()):
            asked, ids = shorter, self._tokenize([shorter])[0]
        if len(ids) <= limit:
            return ids
        # A conversation's last message must survive a long system message, so there the middle goes.
        ending = (
            self._prompt_ending
            if len(_as_chat(asked).messages) == 1
            else max(self._prompt_ending, limit // 2)
        )
        return ids[: limit - ending] + ids[len(ids) - ending :]

    @cached_property
    def _prompt_ending(self) -> int:
        """How many tokens follow the document, whatever that is."""
        backwards = zip(*map(reversed, self._tokenize(["x", "7"])), strict=False)
        return next((shared for shared, (one, other) in enumerate(backwards) if one != other), 1)


def _as_chat(asked: ModelInput) -> Chat:
    return asked if isinstance(asked, Chat) else Chat([{"role": "user", "content": asked}])


def hub_revision(name: str) -> str | None:
    """The commit of a hub model that has been loaded: its cache folder is named after it."""
    if Path(name).is_dir():
        return None
    return Path(transformers.utils.cached_file(name, "config.json", local_files_only=True)).parent.name


def choose_device(name: str | None) -> torch.device:
    """The device named, or else the accelerator if there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot use the device {name!r}: {error}. Try cpu or cuda") from error


def choose_dtype(device: torch.device, float32: bool = False) -> torch.dtype:
    """bfloat16 where the GPU has it. Never float16, in which T5 overflows."""
    supported = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if supported and not float32 else torch.float32


@contextmanager
def memory_advice() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError("the GPU is out of memory; run again with a smaller batch size") from error


def _reorder_self_attention(cache: Any, beams: torch.Tensor) -> Any:
    """All beams of an input attend to the same encoding, so that far larger cache needs no copying."""
    cache.self_attention_cache.reorder_cache(beams)
    return cache


def _default_prompt(config: Any, tokenizer: Any, instructed: bool) -> str:
    stated = task_settings(config)
    if "prompt" in stated:
        return stated["prompt"]
    if instructed:
        return PLACEHOLDER
    if config.is_encoder_decoder:
        return stated.get("prefix", "summarize: " if config.model_type in _T5_FAMILY else "") + PLACEHOLDER
    return _INSTRUCTION if tokenizer.chat_template else f"{_INSTRUCTION}\n\nSummary:\n"
