"""A model that translates each sentence as a test tells it to."""

import re

from tests.doubles import ScriptedSampler
from whyso import KnowledgeBase, Reasoner
from whyso.graphs.documents import draft_kb


def reply_to(question, script):
    """A script gives a sentence one translation, or a pair: the first try and each repair."""
    lines = []
    for number, sentence in re.findall(r"^(\d+)\. (.*)$", question, re.M):
        logic = script.get(sentence, "none")
        logic = logic if isinstance(logic, str) else logic["\nFault: " in question]
        lines += [f"{number}: {line}" for line in logic.split("\n")]
    return "\n".join(lines)


def translator(script):
    return ScriptedSampler(lambda question, _: reply_to(question, script))


def drafted(script, **options):
    return draft_kb(" ".join(script), model=translator(script), **options)


def logic(draft):
    return [each["logic"] for each in draft["statements"]]


def verdict(draft, query, *given):
    """The verdict once every statement has been approved."""
    approved = draft["text"].replace("\n[draft] ", "\n")
    return Reasoner(KnowledgeBase.from_text(approved), mode="strict").ask(query, given=given).verdict


def long_policy(sections):
    script = {f"Guests of tier {n} get a room.": f"tier(g) = {n} -> gets_room(g)" for n in range(2, sections + 2)}
    return "".join(f"## Tier\n\n{sentence}\n\n" for sentence in script), script
