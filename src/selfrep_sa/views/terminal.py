"""Indented paragraphs for a terminal. In a pipe nothing is wrapped, so that a phrase can be searched for."""

from rich.console import Console
from rich.text import Text

from selfrep_sa.views.wording import printable

Styled = str | tuple[str, str]
"""Text, or text and its style."""

_WIDEST = 100
_STYLES = {"amber": "yellow", "violet": "magenta", "grey": "dim"}


class Screen:
    def __init__(self) -> None:
        self._console = Console(highlight=False, soft_wrap=True)
        # The console works these out anew each time, which takes longer than printing a line.
        self._is_terminal, self._encoding = self._console.is_terminal, self._console.encoding

    def say(self, *parts: Styled, indent: int = 0, bullet: str = "") -> None:
        """`bullet` stands in the indentation of the first line."""
        pairs = [(part, "") if isinstance(part, str) else part for part in parts]
        margin = bullet.rjust(indent)
        if not self._is_terminal:
            print(_encodable(margin + printable("".join([text for text, _ in pairs])), self._encoding))
            return
        text = Text.assemble(*((_encodable(printable(t), self._encoding), s) for t, s in pairs))
        for line in text.wrap(self._console, max(20, min(self._console.width, _WIDEST) - indent)):
            line.rstrip()
            self._console.print(Text.assemble((margin, "dim"), line))
            margin = " " * indent

    def quote(self, before: str, match: str, after: str, indent: int) -> None:
        marked = (match, "bold yellow") if self._console.color_system else f"[{match}]"
        self.say(before, marked, after, indent=indent)


def coloured(text: str, colour: str) -> Styled:
    """In the terminal's nearest to a colour of the pages."""
    return text, _STYLES.get(colour, colour)


def _encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "replace").decode(encoding)
