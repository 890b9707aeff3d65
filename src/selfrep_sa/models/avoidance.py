"""Keeping stock phrases out of generated text, unless the input has them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from selfrep_sa.base.errors import InputError
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS

if TYPE_CHECKING:
    import torch

# Banning only a whole phrase would let the model write all of it but the last word.
_RUN = 4


class AvoidPhrases:
    """A logits processor for one `generate` call, whose batch is made from `inputs`, in that order.

    No output gets a phrase, or four consecutive words of one, that its own input lacks. Candidates are
    decoded and compared as words, so no other case, punctuation or subword split gets through.

    Only about the `candidates` best allowed tokens of each step are kept. That changes nothing in greedy
    search, nor in beam search with up to half as many beams; in sampling it acts as `top_k`.

    Args:
        phrases: The phrases to keep out.
        tokenizer: The model's tokenizer.
        inputs: The text of each input of the batch.
        candidates: How many allowed tokens to keep at each step.
    """

    def __init__(self, phrases: Iterable[str], tokenizer: Any, inputs: Sequence[str], candidates: int = 16):
        if isinstance(phrases, str) or isinstance(inputs, str):
            raise InputError("phrases and inputs are lists of strings, not single strings")
        self._tokenizer = tokenizer
        self._candidates = candidates
        self._prompt_tokens: int | None = None
        spelled = [words for phrase in phrases if (words := tuple(WORDS.words(phrase)))]
        self._runs = {*spelled, *(p[i : i + _RUN] for p in spelled for i in range(len(p) - _RUN + 1))}
        self._lengths = set(map(len, self._runs))
        self._words = {word for run in self._runs for word in run}
        self._allowed = self._runs_in(inputs)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if self._prompt_tokens is None:
            self._prompt_tokens = input_ids.shape[1]
        elif input_ids.shape[1] <= self._prompt_tokens:
            raise InputError("make a new AvoidPhrases for each call of generate")
        if not self._allowed or len(scores) % len(self._allowed):
            raise InputError("AvoidPhrases needs one input for each sequence of the batch")
        written = input_ids[:, self._prompt_tokens :].tolist()
        rows_per_input = len(scores) // len(self._allowed)
        untried, kept = scores.clone(), scores.new_full(scores.shape, -np.inf)
        found = np.zeros(len(scores), np.int64)
        while len(wanting := np.flatnonzero(found < self._candidates)):
            best = untried[wanting].topk(min(self._candidates, scores.shape[1]))
            possible = (best.values > -np.inf).cpu().numpy()
            if not possible.any():
                break
            rows, tokens = wanting[possible.nonzero()[0]], best.indices.cpu().numpy()[possible]
            untried[rows, tokens] = -np.inf
            continued = [[*written[row], token] for row, token in zip(rows, tokens.tolist(), strict=True)]
            held = self._runs_in(self._tokenizer.batch_decode(continued, skip_special_tokens=True))
            fine = [
                runs <= self._allowed[row // rows_per_input] for row, runs in zip(rows, held, strict=True)
            ]
            kept[rows[fine], tokens[fine]] = scores[rows[fine], tokens[fine]]
            found += np.bincount(rows[fine], minlength=len(found))
        return kept

    def _runs_in(self, texts: Sequence[str]) -> list[set[tuple[str, ...]]]:
        """The banned runs in each text. Only stretches made of the phrases' words are looked at."""
        tokens = WORDS.tokenize(Texts.of(texts))
        vocabulary = np.array(list(tokens.words), object)
        in_a_phrase = np.array([word in self._words for word in vocabulary], bool)[tokens.ids]
        before = np.append(0, np.cumsum(in_a_phrase))
        words = vocabulary[tokens.ids].tolist()
        held: list[set[tuple[str, ...]]] = [set() for _ in texts]
        for length in self._lengths:
            starts = np.flatnonzero(before[length:] - before[:-length] == length)
            numbers = np.searchsorted(tokens.offsets, starts, "right") - 1
            for start, number in zip(starts.tolist(), numbers.tolist(), strict=True):
                if (run := tuple(words[start : start + length])) in self._runs:
                    held[number].add(run)
        return held
