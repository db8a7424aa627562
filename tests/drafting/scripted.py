"""A model that translates each sentence as a test tells it to."""

import re

from whyso import KnowledgeBase, Reasoner
from whyso.graphs.documents import draft_kb
from whyso.models.sampling import Reply, Sample, Usage


def reply_to(question, script):
    """A script gives a sentence one translation, or a pair: the first try and each repair."""
    lines = []
    for number, sentence in re.findall(r"^(\d+)\. (.*)$", question, re.M):
        logic = script.get(sentence, "none")
        logic = logic if isinstance(logic, str) else logic["\nFault: " in question]
        lines += [f"{number}: {line}" for line in logic.split("\n")]
    return "\n".join(lines)


class Translator:
    name = "scripted"

    def __init__(self, script):
        self.script, self.questions = script, []

    def sample(self, requests, deadline):
        questions = [request.messages[-1][1] for request in requests]
        self.questions += questions
        return [Reply((Sample(reply_to(each, self.script)),), Usage(10, 5)) for each in questions]

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)


def drafted(script, **options):
    return draft_kb(" ".join(script), model=Translator(script), **options)


def logic(draft):
    return [each["logic"] for each in draft["statements"]]


def verdict(draft, query, *given):
    """The verdict once every statement has been approved."""
    approved = draft["text"].replace("\n[draft] ", "\n")
    return Reasoner(KnowledgeBase.from_text(approved), mode="strict").ask(query, given=given).verdict


def long_policy(sections):
    script = {f"Guests of tier {n} get a room.": f"tier(g) = {n} -> gets_room(g)" for n in range(2, sections + 2)}
    return "".join(f"## Tier\n\n{sentence}\n\n" for sentence in script), script
