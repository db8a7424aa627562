"""Read the chat model's translation of a question, whether it came as labelled lines, with prose, or as JSON."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from whyso.errors import ParseError
from whyso.logic.formulas import Formula
from whyso.logic.parser import parse_reply
from whyso.models.replies import json_object, reply_lines, says_none, split_label

_LABELS = (
    r"suppos\w*|assum\w*|given|conditions?|claim|statement|question|sentence"
    r"|logic|formula|form|query|translation|answer|reading"
)
_SUPPOSING = ("suppos", "assum", "given", "condition")
_ENGLISH = ("claim", "statement", "question", "sentence")


class Part(NamedTuple):
    """A part of the text as a statement, if the model wrote one, and as logic."""

    sentence: str | None
    formula: Formula | None
    """None if the KB has no predicate for it."""


@dataclass
class Draft:
    """The model's unchecked translation: what it supposes, what it claims, and any fault in its form."""

    supposed: list[Part] = field(default_factory=list)
    claims: list[Part] = field(default_factory=list)
    """More than one if the model could not choose."""
    fault: str | None = None


def read_reply(reply: str) -> Draft:
    """Pair each line of logic with the sentence before it, and sort the pairs into conditions and claims."""
    draft = Draft()
    sentence, is_supposed = None, False
    for line in _lines(reply):
        label, rest = split_label(line, _LABELS) or ("", line.lstrip("-*#>0123456789.) \t"))
        rest = rest.strip(" \t*")
        if label.startswith(_SUPPOSING + _ENGLISH):
            if sentence and is_supposed:
                draft.fault = "A condition was given no logic."
            sentence, is_supposed = None, label.startswith(_SUPPOSING)
        is_logic = bool(label) and not label.startswith(_SUPPOSING + _ENGLISH)
        try:
            formula = _formula(rest, is_labelled=is_logic)
        except ParseError as error:
            formula = None
            if is_logic and rest:
                draft.fault = f"The logic does not parse: {error.problem}."
        if formula is not None or (is_logic and says_none(rest)):
            (draft.supposed if is_supposed else draft.claims).append(Part(sentence, formula))
            sentence, is_supposed = None, False
        elif label and not is_logic:
            sentence = rest.replace("*", "") or None
    draft.claims = list({each.formula: each for each in reversed(draft.claims)}.values())[::-1]
    if not draft.claims:
        draft.fault = draft.fault or "The reply has no logic."
    return draft


def _formula(line: str, *, is_labelled: bool) -> Formula | None:
    """Parse a line as logic, or return None if it is `none` or prose.

    A lone word counts as logic only after a label.
    """
    spans = re.findall(r"`([^`]+\([^`]+)`", line)
    line = (spans[0] if len(spans) == 1 else line).strip("`$ ")
    return parse_reply(line, query=True) if line and not says_none(line) and (is_labelled or "(" in line) else None


def _lines(reply: str) -> list[str]:
    """Return the reply's lines, with JSON turned into labelled lines."""
    with suppress(RecursionError):
        if (fields := json_object(reply)) is not None:
            return list(_flattened(fields, ""))
    return reply_lines(reply)


def _flattened(value: Any, label: str) -> Iterator[str]:
    """Yield a JSON value's texts as `key: text` lines."""
    if isinstance(value, dict):
        inherits = label.lower().startswith(_SUPPOSING)
        if inherits:
            yield "Suppose:"
        for key, inner in value.items():
            yield from _flattened(inner, label if inherits and key.lower().startswith(_ENGLISH) else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _flattened(inner, label)
    elif isinstance(value, str) and value:
        yield f"{label}: {value}"
