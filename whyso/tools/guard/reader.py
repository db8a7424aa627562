"""The guard's two calls to a model: translate a draft's claims, and confirm those that the KB refutes.

A sentence that the model passes over stays on the list, so no text in a draft can have it skipped unnoticed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from whyso.english.briefing import Briefing
from whyso.english.faithfulness import compare
from whyso.english.resolving import Translation
from whyso.english.translator import Translator, request_for
from whyso.models.sampling import Request
from whyso.prompts.prompt import Prompt

# The embedded model loses its place in a list, so it translates each sentence in a request of its own.
_SENTENCES_AT_ONCE, _MOST_EMBEDDED_CLAIMS = 20, 4
_CONTEXT_CHARACTERS = 800


@dataclass(frozen=True)
class Conversation:
    """The user's question and the messages before it, which a draft may refer to."""

    question: str = ""
    earlier: str = ""

    def for_a_prompt(self) -> dict[str, str]:
        return {"earlier": _bounded(self.earlier) or "-", "question": _bounded(self.question) or "-"}


class Sentence(BaseModel):
    number: int
    claims: list[Translation] = Field(
        description="Each fact or rule that the sentence asserts. If it states or implies a threshold, limit, rate or "
        "period that one of the listed rules has as a plain number, its logic is that rule, copied exactly with its "
        "variables and comparisons, but with the number that the sentence gives, in the rule's unit. It then needs "
        "nothing in suppose."
    )


class Sentences(BaseModel):
    sentences: list[Sentence]


@dataclass(frozen=True)
class Reader:
    """Asks a model about one draft, whose sentences are numbered from 1."""

    translator: Translator
    briefing: Briefing
    sentences: Sequence[str]
    conversation: Conversation
    prompts: Mapping[str, Prompt]

    def claims(self) -> dict[int, list[Translation]] | None:
        """Return the claims of each sentence that the model read, by its number. None if a reply is unusable."""
        size = 1 if self.translator.is_embedded else _SENTENCES_AT_ONCE
        numbers = range(1, len(self.sentences) + 1)
        groups = [numbers[at : at + size] for at in range(0, len(numbers), size)]
        replies = [each.reply for each in self.translator.write_each(list(map(self._request, groups)), Sentences)]
        found: dict[int, list[Translation]] = {}
        for group, reply in zip(groups, replies, strict=True):
            for each in reply.sentences if reply else ():
                if each.number in group:
                    found.setdefault(each.number, []).extend(each.claims)
        return found if all(replies) else None

    def _request(self, group: range) -> Request:
        chat = self.prompts["guard_claims"].render(
            vocabulary=self.briefing.vocabulary_text,
            names=self.briefing.names,
            before=_bounded(" ".join(self.sentences[: group[0] - 1]), 2 * _CONTEXT_CHARACTERS) or "-",
            sentences="\n".join(f"{number}. {self.sentences[number - 1]}" for number in group),
            **self.conversation.for_a_prompt(),
        )
        length = sum(len(self.sentences[number - 1]) for number in group)
        pattern = None
        if self.translator.is_embedded:
            claim = rf"\{{{self.briefing.grammar.translation(length, is_question=False)}\}}"
            claims = rf"({claim}(, {claim}){{0,{_MOST_EMBEDDED_CLAIMS - 1}}})?"
            pattern = rf'\{{"sentences": \[\{{"number": {group[0]}, "claims": \[{claims}\]\}}\]\}}'
        return request_for(chat, Sentences, 300 * len(group) + 4 * length, pattern)

    def states(self, claims: Sequence[tuple[int, str]]) -> list[bool]:
        """Ask, for each sentence number and statement, whether the draft up to that sentence says so."""
        chats = [
            self.prompts["guard_confirm"].render(
                reply=_bounded(" ".join(self.sentences[:number]), 2 * _CONTEXT_CHARACTERS),
                statement=self.briefing.dated(statement),
                **self.conversation.for_a_prompt(),
            )
            for number, statement in claims
        ]
        return [difference is None for difference in compare(self.translator, chats)]


def _bounded(text: str, most: int = _CONTEXT_CHARACTERS) -> str:
    """Shorten a text by cutting its middle. The start often names the subject, and later words refer to the end."""
    text = " ".join(text.encode(errors="replace").decode().split())
    return text if len(text) <= most else f"{text[: most // 4]} ... {text[-most * 3 // 4 :]}"
