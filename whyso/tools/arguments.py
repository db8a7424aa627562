"""The kinds of argument that the tools take: forgiving about form, and firm about size."""

import json
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

# What one call may ask for. The reasoner's timeout bounds the rest.
_MOST_CHARACTERS, _MOST_BACKGROUND_CHARACTERS, _MOST_GIVEN, _MOST_OPTIONS = 2_000, 8_000, 100, 30


def _as_list(value: Any) -> Any:
    """Accept a list sent as JSON text, as some hosts do, or a single item sent bare, as some models do."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, RecursionError):
        if isinstance(decoded := json.loads(value), list | None):
            return decoded
    return [value] if value.strip() else None


def _none_if_blank(value: Any) -> Any:
    """Accept "" or "null" for an optional number, as hosts that send every argument as text write it."""
    return None if isinstance(value, str) and value.strip() in ("", "null") else value


def _at_most(most: int, things: str) -> AfterValidator:
    """Make a validator that limits a length.

    The schema omits the limit, since hosts differ in the keywords they take.
    """

    def check(value: Any) -> Any:
        if value is not None and len(value) > most:
            raise ValueError(f"has {len(value):,} {things}, and the limit is {most:,}")
        return value

    return AfterValidator(check)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _valid_unicode(text: str | None) -> str | None:
    """Reject a lone surrogate. JSON can spell one, but no checkpoint or request could then hold it."""
    if text and not text.isascii() and any("\ud800" <= char <= "\udfff" for char in text):
        raise ValueError("is not valid Unicode")
    return text


def _without_blanks(texts: list[str] | None) -> list[str]:
    return [text for text in texts or () if text.strip()]


# Null is accepted but left out of the schema, because Ollama drops a union of types and shows the model `{}`.
_Absent = SkipJsonSchema[None]
Text = Annotated[str, _at_most(_MOST_CHARACTERS, "characters"), AfterValidator(_valid_unicode)]
Words = Annotated[Text, AfterValidator(_not_blank)]
Given = Annotated[
    list[Text] | _Absent,
    BeforeValidator(_as_list),
    _at_most(_MOST_GIVEN, "statements"),
    AfterValidator(_without_blanks),
    Field(description="Only for what-ifs or facts that the user told you, one statement each. They are assumed."),
]
Background = Annotated[
    str | _Absent, _at_most(_MOST_BACKGROUND_CHARACTERS, "characters"), AfterValidator(_valid_unicode)
]
Options = Annotated[list[Words], BeforeValidator(_as_list), _at_most(_MOST_OPTIONS, "options")]
Offset = Annotated[int | _Absent, BeforeValidator(_none_if_blank), AfterValidator(lambda offset: max(0, offset or 0))]
