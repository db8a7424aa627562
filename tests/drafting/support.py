"""A model that translates each sentence as a test tells it to."""

import json
import re

from tests.doubles import ScriptedSampler
from whyso import KnowledgeBase, Reasoner
from whyso.graphs.documents import draft_kb


def reply_to(question, fields, script, repair=None, terms=()):
    """`script` gives a sentence its lines of logic. `repair(question)` gives the reply to faults."""
    if "terms" in fields:
        return json.dumps({"terms": list(terms)})
    if "edits" in fields:
        return json.dumps(repair(question) if repair else {})
    reply = {"statements": [], "no_rule": []}
    document = re.split(r"THE (?:DOCUMENT|PROBLEM) .*\n", question)[1]
    for number, sentence in re.findall(r"\[(\d+)\] (.*?)(?= \[\d+\] |$)", document, re.M):
        if sentence not in script:
            reply["no_rule"].append(int(number))
        for logic in filter(None, script.get(sentence, "").split("\n")):
            reply["statements"].append({"sentences": [int(number)], "logic": logic})
    return json.dumps(reply)


def translator(script, **replies):
    return ScriptedSampler(
        lambda question, draw: reply_to(question, draw.request.schema["properties"], script, **replies)
    )


def replying(rules):
    """A model whose reply for the rules is given whole."""
    return ScriptedSampler(
        lambda _, draw: json.dumps({"terms": []} | ({} if "edits" in draw.request.schema["properties"] else rules))
    )


def drafted(script, repair=None, **options):
    return draft_kb(" ".join(script), **{"model": translator(script, repair=repair), "saved_replies": None} | options)


def logic(draft):
    return [each["logic"] for each in draft["statements"]]


def approved(draft):
    return draft["text"].replace("\n[draft] ", "\n")


def verdict(text, query, *given):
    return Reasoner(KnowledgeBase.from_text(text), mode="strict").ask(query, given=given).verdict


def long_policy(sections):
    script = {f"Guests of tier {n} get a room.": f"tier(g, {n}) -> gets_room(g)" for n in range(2, sections + 2)}
    return "".join(f"## Tier\n\n{sentence}\n\n" for sentence in script), script
