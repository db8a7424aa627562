"""What the guard asks a model about a draft: what each sentence states, what that means, and whether it is so stated.

A sentence that the model passes over stays on the list, so no text in a draft can have it skipped unnoticed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whyso.deadline import Deadline
from whyso.models.replies import opening_choice, reply_lines, says_none, split_number, without_reasoning
from whyso.models.sampling import Request, Sample, Sampler, whole_answers
from whyso.pacs.wording import one_line
from whyso.prompts.prompt import Prompt
from whyso.tools.guard.options import Choice, Option
from whyso.words import fold

# A small model loses its place in a longer list, and several lists are read at once.
_SENTENCES_AT_ONCE = 8
_CONTEXT_CHARACTERS = 800


@dataclass(frozen=True)
class Conversation:
    """The user's question and the messages before it, which a draft may refer to."""

    question: str = ""
    earlier: str = ""


class Meaning(NamedTuple):
    """The option that a model found closest to a statement."""

    option: Option
    relation: str
    """How the statement stands to it: `same`, `opposite` or `different`."""


@dataclass(frozen=True)
class Reader:
    """Asks a model about one draft, whose sentences are numbered from 1."""

    sampler: Sampler
    sentences: Sequence[str]
    conversation: Conversation
    deadline: Deadline

    def statements(self, prompt: Prompt) -> dict[int, list[str]]:
        """Ask what each sentence states. Return the statements by sentence number, omitting those the model skipped."""
        numbers = range(1, len(self.sentences) + 1)
        groups = [numbers[at : at + _SENTENCES_AT_ONCE] for at in range(0, len(numbers), _SENTENCES_AT_ONCE)]
        replies = self.sampler.sample([self._request(group, prompt) for group in groups], self.deadline)
        return {
            group[place - 1]: facts
            for group, reply in zip(groups, replies, strict=True)
            for place, facts in _numbered_facts(reply.samples[0]).items()
            if 1 <= place <= len(group)
        }

    def _request(self, group: range, prompt: Prompt) -> Request:
        """Build the request that lists the statements of one group of sentences."""
        listed = "\n".join(f"{place}. {self.sentences[number - 1]}" for place, number in enumerate(group, 1))
        before = " ".join(self.sentences[: group[0] - 1])
        question = self.conversation.question
        messages = prompt.render(
            earlier=_bounded(self.conversation.earlier),
            question=_bounded(question) + (f" (The reply so far: {_bounded(before)})" if before else ""),
            sentences=listed,
        )
        # A full stop ends the line, or a small model may run on into the next number and never stop.
        lines = "\n".join(rf"{place}\. ([^\n.]|\.[^\n .])+\.?" for place in range(1, len(group) + 1))
        return Request(messages, max_tokens=40 * len(group) + len(listed), temperature=0, pattern=rf"{lines}\n?")

    def meanings(self, choices: Sequence[Choice], prompt: Prompt) -> list[Meaning | None]:
        """Ask which option of each choice is closest. Give None where there is no option, or the reply names none."""
        found = [Meaning(each.obvious, "same") if each.obvious else None for each in choices]
        asked = [at for at, each in enumerate(choices) if each.options and not found[at]]
        replies = self.sampler.sample([_choosing(choices[at], prompt) for at in asked], self.deadline) if asked else []
        for at, reply in zip(asked, replies, strict=True):
            found[at] = _chosen(choices[at], reply.samples[0])
        return found

    def states(self, claims: Sequence[tuple[int, str]], prompt: Prompt) -> list[bool]:
        """Ask, for each sentence number and statement, whether the draft up to that sentence says so.

        Only a plain no gives False, so a garbled reply cannot clear a refuted claim. A cut-off fails the check.
        """
        requests = [
            Request(
                prompt.render(
                    earlier=_bounded(self.conversation.earlier),
                    question=_bounded(self.conversation.question),
                    reply=_bounded(" ".join(self.sentences[:number]), 2 * _CONTEXT_CHARACTERS),
                    statement=one_line(statement),
                ),
                prefill="Stated:",
                max_tokens=16,
                temperature=0,
                pattern=" (yes|no)",
            )
            for number, statement in claims
        ]
        replies = whole_answers(self.sampler, requests, self.deadline)
        return [opening_choice(reply, ["no"], labels="stated") is None for reply in replies]


def _choosing(choice: Choice, prompt: Prompt) -> Request:
    """Build the request that picks a statement's closest option, and says how the two are related."""
    sentences = [one_line(each.sentence) for each in choice.options]
    return Request(
        prompt.render(options="\n".join(f"- {each}" for each in sentences), statement=choice.affirmed),
        prefill="Closest:",
        max_tokens=32 + max(map(len, sentences)),
        temperature=0,
        pattern=rf" ({'|'.join(map(re.escape, sentences))})\nMeaning: (same|opposite|different)",
    )


def _chosen(choice: Choice, sample: Sample) -> Meaning | None:
    """Read from a reply which option the model copied, and the relation that it gave."""
    if sample.cut_off:
        return None
    copied, _, rest = f" {fold(without_reasoning(sample.text))} ".rpartition(" meaning ")
    named = [each for each in choice.options if f" {fold(each.sentence)} " in f"{copied} "]
    return Meaning(max(named, key=lambda each: len(each.sentence)), rest.partition(" ")[0]) if named else None


def _numbered_facts(sample: Sample) -> dict[int, list[str]]:
    """Read a reply's statements by sentence number. A hosted model may repeat a number, or use bulleted lines."""
    if says_none(without_reasoning(sample.text).strip()):
        return {1: []}
    found: dict[int, list[str]] = {}
    facts: list[str] = []
    for line in reply_lines(sample.text):
        if numbered := split_number(line):
            facts, line = found.setdefault(numbered[0], []), numbered[1]
        elif not re.match(r"\s*[-*•] ", line):
            continue
        parts = (part.strip(" \t-*•`,.") for part in line.split(";"))
        facts += [part for part in parts if re.search(r"\w", part) and not says_none(part)]
    if sample.cut_off:
        facts.clear()
    return found


def _bounded(text: str, most: int = _CONTEXT_CHARACTERS) -> str:
    """Shorten a text by cutting its middle. The start often names the subject, and later words refer to the end."""
    text = one_line(text.encode(errors="replace").decode())
    return text if len(text) <= most else f"{text[: most // 4]} ... {text[-most * 3 // 4 :]}"
