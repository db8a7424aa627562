"""A person accepts or rejects each assumption of an answer, for this question only."""

from datetime import date
from typing import Any

from langgraph.types import interrupt

from whyso.answers.answer import Answer
from whyso.answers.translation import is_the_reading
from whyso.graphs.stages.state import Asked, ReviewDecision, StagesState
from whyso.logic.parser import parse_statement
from whyso.pacs.state import Update
from whyso.pipeline.request import is_english
from whyso.storage import Json

MOST_REVIEWS = 10
_HOW = 'Resume with a list that has "accept" or "reject" for each assumption, in order.'


def open_to_review(answer: Json) -> list[Json]:
    """The assumptions that a review decides. A draft is not among them: it is approved in its file, for good."""
    return [each for each in answer["assumptions"] if each["kind"] != "draft"]


def review(state: StagesState) -> Update:
    """Stop for a person's decisions, and then have the question asked again as they leave it."""
    answer: Json = state["answer"] | {"assumptions": open_to_review(state["answer"])}
    request = {key: answer[key] for key in ("query", "verdict", "assumptions")} | {"how": _HOW}
    reply = interrupt(request)
    # Raising would leave the bad reply in the checkpoint, and the run could never go on.
    while (choices := _choices(reply, len(answer["assumptions"]))) is None:
        reply = interrupt(request | {"error": "The reply was not understood, and nothing was decided."})
    decisions = [
        ReviewDecision(statement=each["statement"], kind=_kind(each, answer), accepted=choice)
        for each, choice in zip(answer["assumptions"], choices, strict=True)
    ]
    update = {"decisions": state["decisions"] + decisions, "reviews": state["reviews"] + 1, "progress": None}
    if any(each["kind"] == "query translation" and not each["accepted"] for each in decisions):
        unread = _unknown(answer["query"], date.fromisoformat(answer["today"]), "Its reading was rejected.")
        return update | {"answer": unread.with_notes("Reword the query, or ask it as logic.").to_json()}
    return update | {"asked": _revised(state["asked"], decisions, answer["assumptions"]), "answer": {}}


def _choices(reply: Any, count: int) -> list[bool] | None:
    """Read the reply, or return None. Only the word "accept" accepts, since that can make an answer verified."""
    listed = [reply] if isinstance(reply, str) else reply
    if not isinstance(listed, list | tuple) or len(listed) != count:
        return None
    words = [str(each).strip().lower() for each in listed]
    return [word == "accept" for word in words] if set(words) <= {"accept", "reject"} else None


def _kind(assumption: Json, answer: Json) -> str:
    return "query translation" if is_the_reading(assumption, answer) else str(assumption["kind"])


def _revised(asked: Asked, decisions: list[ReviewDecision], assumptions: list[Json]) -> Asked:
    # A vote may stand for a whole sentence with one bare name, which tells the next vote nothing.
    commented = {
        each["statement"]: f"{each['statement']}  # {' '.join(each['english'].split())}"
        for each in assumptions
        if each["kind"] in ("translation", "query translation") and each.get("english")
    }
    query, given, assumed, context = asked["query"], asked["given"], asked["assumed"], asked["context"]
    if (reading := asked["reading"]) and reading["logic"]:
        # The reading has been accepted. Its what-if conditions stay assumptions until they are too.
        query, assumed = reading["logic"], [*assumed, *(each["logic"] for each in reading["supposed"])]
    else:
        translated = (each["statement"] for each in decisions if each["kind"] == "query translation")
        query = next((commented.get(each, each) for each in translated), query)
        # English premises that have no reading are background, as they were for the vote.
        context = "\n".join(filter(None, [*filter(is_english, given + assumed), context])) or None
    statements = [each for each in decisions if each["kind"] != "query translation"]
    decided = {each["statement"] for each in statements}
    return Asked(
        query=query,
        given=[each for each in given if not is_english(each)]
        + [commented.get(each["statement"], each["statement"]) for each in statements if each["accepted"]],
        assumed=[each for each in assumed if not (is_english(each) or parse_statement(each).text in decided)],
        rejected=asked["rejected"] + [each["statement"] for each in statements if not each["accepted"]],
        context=context,
        reading=None,
    )


def held_to(decisions: list[ReviewDecision], answer: Answer) -> Answer:
    """Note which premises a person accepted. An answer that rests on a rejected one becomes `unknown`."""
    assumed = {each["statement"] for each in answer.assumptions}
    for each in decisions:
        if not each["accepted"] and each["statement"] in assumed:
            return _unknown(answer.query, answer.today, f"The only support found was rejected: {each['statement']}")
    accepted = [each for each in decisions if each["accepted"]]
    return answer.with_notes(*(f"Accepted in review ({each['kind']}): {each['statement']}" for each in accepted))


def _unknown(query: str, today: date, note: str) -> Answer:
    return Answer(query, "unknown", today, notes=[note])
