"""The one faithfulness check: a model that did not see the logic compares a text with its reading in words."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from whyso.english.translator import Translator, request_for
from whyso.errors import UnfinishedReplyError
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Chat, Prompt

_MAX_TOKENS = 300
# The embedded model's verdict costs one token this way, and its reasons are of little use.
_PATTERN = r'\{"answer": "(yes|no)", "difference": ""\}'


class Comparison(BaseModel):
    answer: Literal["yes", "no"]
    difference: str = Field("", description="If the answer is no, what differs.")


def differences(
    translator: Translator, pairs: Sequence[tuple[str, str]], prompt: Prompt | None = None
) -> list[str | None]:
    """For each text and its reading in words, return how they differ, or None if the reading is faithful."""
    prompt = prompt or load_prompt("faithful")
    return compare(translator, [prompt.render(text=text, reading=reading) for text, reading in pairs])


def compare(translator: Translator, chats: Sequence[Chat]) -> list[str | None]:
    """Run comparisons that are already rendered, all at once. Raises `UnfinishedReplyError` if one has no verdict."""
    requests = [request_for(chat, Comparison, _MAX_TOKENS, _PATTERN) for chat in chats]
    found: list[str | None] = []
    for written in translator.write_each(requests, Comparison):
        if written.reply is None:
            name, fault = translator.sampler.name, written.faults[0]
            raise UnfinishedReplyError(f"{name} did not say whether a reading is faithful. {fault} Use another model.")
        found.append(None if written.reply.answer == "yes" else written.reply.difference or "It says something else.")
    return found
