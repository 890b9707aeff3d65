"""A conversation as a model reads it: through its chat template, or else as a plain transcript."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

from jinja2 import TemplateError

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.conversations import Message
from selfrep_sa.models.settings import PLACEHOLDER


@dataclass(frozen=True, eq=False)
class Chat:
    """The messages that precede an answer, and the tools that the answer may call."""

    messages: list[Message]
    tools: list[Any] | None = None

    @cached_property
    def key(self) -> str:
        """Equal for equal conversations."""
        return json.dumps([self.messages, self.tools], default=str)

    @property
    def text(self) -> str:
        """Everything that was said, without the roles."""
        return "\n".join(map(message_text, self.messages))

    def with_prompt(self, prompt: str) -> Chat:
        """Put the user's last message into `prompt`."""
        messages = list(self.messages)
        for last in [k for k, message in enumerate(messages) if message["role"] == "user"][-1:]:
            messages[last] = messages[last] | {
                "content": prompt.replace(PLACEHOLDER, messages[last]["content"])
            }
        return replace(self, messages=messages)

    def without_first_exchange(self) -> Chat | None:
        """Keep the system message and all from the user's second turn on, if there is one."""
        users = [k for k, message in enumerate(self.messages) if message["role"] == "user"]
        return (
            replace(self, messages=self.messages[: users[0]] + self.messages[users[1] :])
            if users[1:]
            else None
        )

    def transcript(self) -> str:
        """For a model without a chat template. A lone message needs no roles."""
        messages = [{"role": "tools", "content": json.dumps(self.tools, default=str)}] * bool(self.tools)
        messages += self.messages
        if len(messages) == 1:
            return message_text(messages[0])
        return "".join(f"{m['role'].capitalize()}: {message_text(m)}\n" for m in messages) + "Assistant:"

    def templated(self, tokenizer: Any, answer: Message | None = None) -> str:
        """The text up to where the assistant starts to write, or with `answer` up to where it stops."""
        try:
            return tokenizer.apply_chat_template(
                self.messages + ([answer] if answer else []),
                tools=self.tools,
                add_generation_prompt=answer is None,
                enable_thinking=False,
                tokenize=False,
            )
        except TemplateError as error:
            roles = ", ".join(message["role"] for message in self.messages[:12])
            raise InputError(
                f"the model's chat template refuses a conversation with the roles {roles} ({error}); "
                "choose a model that accepts them"
            ) from error

    def templated_answer(self, tokenizer: Any, answer: Message) -> str:
        """The answer with its tool calls and end mark, as the template writes it after these messages."""
        asked, answered = self.templated(tokenizer), self.templated(tokenizer, answer)
        return (answered.startswith(asked) and answered.removeprefix(asked)) or message_text(answer)


def message_text(message: Message) -> str:
    """What a message says, followed by its tool calls as JSON."""
    calls = [
        json.dumps(call["function"], ensure_ascii=False, default=str)
        for call in message.get("tool_calls", ())
    ]
    return "\n".join(filter(None, [message["content"], *calls]))
