"""The decoding settings that a model is run with, and the answer in what it writes."""

import re
from collections.abc import Sequence
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.models.settings import Decoding

_UNSTATED_MAX_LENGTH = 128
_BEAM_SEARCH_ONLY = ("length_penalty", "early_stopping")
_TASK_SETTINGS = ("num_beams", "min_length", "max_length", "no_repeat_ngram_size", *_BEAM_SEARCH_ONLY)
FIXED_SETTINGS = {
    "do_sample": False,
    "num_return_sequences": 1,
    "max_new_tokens": None,
    "min_new_tokens": None,
    "return_dict_in_generate": False,
    **dict.fromkeys(("output_scores", "output_logits", "output_attentions", "output_hidden_states"), False),
}
"""What every run overrides, whatever the model states."""
# These act only in sampling, or change the speed and not the text.
_WITHOUT_EFFECT = re.compile(
    r"temperature|top_[kph]|min_p|typical_p|\w+_cutoff|\w*cache\w*|\w*compile\w*|transformers_version|_\w+"
)
_REASONING_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>|\[(/?)THINK\]")


def task_settings(config: Any) -> dict[str, Any]:
    """The settings that a model states for summarization."""
    return (getattr(config, "task_specific_params", None) or {}).get("summarization", {})


def special_token_ids(model: Any) -> dict[str, Any]:
    """The tokens with which the model starts, ends and pads, some of which may be forced."""
    stated = model.generation_config.to_diff_dict()
    return {key: value for key, value in stated.items() if key.endswith("_token_id") and value is not None}


def effective_settings(model: Any, chosen: Decoding, positions: int | None) -> dict[str, Any]:
    """Every setting that shapes the text: the user's, over those for summarization, over the general ones.

    transformers 5 ignores the summarization settings, and would give T5 20 greedy tokens.
    """
    causal = not model.config.is_encoder_decoder
    stated = model.generation_config.to_diff_dict()
    for bound in ("min", "max"):
        if stated.get(f"{bound}_new_tokens"):
            stated[f"{bound}_length"] = stated[f"{bound}_new_tokens"]
        elif causal:
            stated.pop(f"{bound}_length", None)  # It counts the prompt too.
    ignored = {*FIXED_SETTINGS, *special_token_ids(model), *filter(_WITHOUT_EFFECT.fullmatch, stated)}
    longest = min(_UNSTATED_MAX_LENGTH, positions or _UNSTATED_MAX_LENGTH)
    layers = (
        {"num_beams": 1 if causal else 4, "min_length": 0, "max_length": longest},
        {key: value for key, value in stated.items() if key not in ignored},
        {key: task_settings(model.config).get(key) for key in _TASK_SETTINGS},
        {"num_beams": chosen.beams, "min_length": chosen.min_length, "max_length": chosen.max_length},
    )
    settings = {key: value for layer in layers for key, value in layer.items() if value is not None}
    if settings["min_length"] >= settings["max_length"]:
        if chosen.min_length is None:
            # A minimum just under the maximum would stop every summary in mid-sentence.
            settings["min_length"] = settings["max_length"] // 2
        elif chosen.max_length is None:
            settings["max_length"] = 2 * settings["min_length"]
    if positions and settings["max_length"] > positions:
        raise InputError(f"this model writes at most {positions} tokens; lower the maximum length")
    unused = _BEAM_SEARCH_ONLY if settings["num_beams"] == 1 else ()
    return {key: value for key, value in settings.items() if key not in unused}


def is_reasoning_tag(token: str) -> bool:
    return bool(_REASONING_TAG.fullmatch(token))


def answer_in(written: str, prompt_ending: str = "", stop_strings: str | Sequence[str] = ()) -> str:
    """What the model wrote, less its reasoning and any stop string.

    A chat template may open the reasoning at the end of the prompt. Reasoning that never ends leaves no
    answer.
    """
    prompt_tags = list(_REASONING_TAG.finditer(prompt_ending.rstrip()))
    opened = [tag[0] for tag in prompt_tags[-1:] if tag.end() == len(tag.string)]
    answer, start, reasoning = "", 0, False
    text = "".join(opened) + written
    for tag in _REASONING_TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        if not reasoning and not closes:
            answer += text[start : tag.start()]
        start, reasoning = tag.end(), not closes
    answer += "" if reasoning else text[start:]
    for stop in [stop_strings] if isinstance(stop_strings, str) else stop_strings:
        answer = answer.partition(stop)[0]
    return answer.strip()
