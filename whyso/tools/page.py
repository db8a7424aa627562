"""Keep a tool's text within a budget of tokens, and keep what users wrote from passing for anything but text."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from whyso.logic.printer import visible
from whyso.prompts.prompt import as_data

DEFAULT_TOKENS, FEWEST_TOKENS = 500, 150
_CUT = "[cut: there is more than fits here]"
_SHORTENED = " [cut]"
# Roughly what a tokenizer keeps together. Outside ASCII, a character often costs a token or more.
_TOKEN = re.compile(r" ?[A-Z]?[a-z]{1,7}|[ ]?[A-Z]{1,2}|[0-9]{1,3}| ?[!-/:-@\[-`{-~]{1,2}|.", re.S)


def count_tokens(text: str) -> int:
    """Estimate how many tokens a text has, without a tokenizer."""
    return len(_TOKEN.findall(text))


def harmless(text: str) -> str:
    """Escape line breaks, terminal codes and chat control tokens, so that they show as plain text."""
    return as_data(visible(text))


def shortened(line: str, tokens: int) -> str:
    """Cut a line to about this many tokens, and mark it `[cut]` if anything was lost."""
    kept = max(0, tokens - count_tokens(_SHORTENED))
    starts = [match.start() for match in islice(_TOKEN.finditer(line), kept, tokens + 1)] if len(line) > tokens else []
    return line[: starts[0]] + _SHORTENED if kept + len(starts) > tokens else line


class Page:
    """Lines within a budget of tokens. Add what matters most first: once a line does not fit, no more are taken."""

    def __init__(self, max_tokens: int, cut: str = _CUT) -> None:
        self.lines: list[str] = []
        self.is_cut, self._cut = False, cut
        self.room = max_tokens - count_tokens(cut)
        self.longest_line = max_tokens * 2 // 5

    def add(self, line: str, longest: int | None = None) -> bool:
        """Add a line, escaped and shortened to `longest` tokens. Return whether it fitted."""
        line = shortened(harmless(line), self.longest_line if longest is None else longest)
        self.is_cut = self.is_cut or (cost := count_tokens(line) + 1) > self.room
        if not self.is_cut:
            self.room -= cost
            self.lines.append(line)
        return not self.is_cut

    def insist(self, line: str) -> None:
        """Add a line whole, even past the budget. A value that is cut short would be a wrong value."""
        self.lines.append(line := harmless(line))
        self.room -= count_tokens(line) + 1

    def extend(self, lines: Iterable[str], longest: int | None = None) -> int:
        """Add lines until one does not fit. Return how many were added."""
        return len(list(takewhile(lambda line: self.add(line, longest), lines)))

    def __str__(self) -> str:
        return "\n".join([*self.lines, *[self._cut] * self.is_cut])
