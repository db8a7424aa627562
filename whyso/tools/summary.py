"""An answer as a short text for a model: what it may say, and what it can do next.

Only the first line starts with a verdict. Every other starts with a label of ours, so no name can pass for one.
"""

import sys
from collections.abc import Iterator
from pathlib import PurePath

from whyso.answers.display import describe_bindings, describe_term, root_of
from whyso.answers.outline import further_grounds, grounds, is_data, outline, way_out
from whyso.answers.translation import is_the_reading
from whyso.logic.formulas import free_variables
from whyso.logic.parser import parse_query
from whyso.storage import Json
from whyso.tools.page import DEFAULT_TOKENS, Page, count_tokens

_MEANINGS = {
    "proved": "The claim is confirmed: it follows from the knowledge base.",
    "refuted": "The claim is confirmed to be false: its negation follows from the knowledge base.",
    "likely": "NOT confirmed. The claim follows only if these assumptions hold. Say so if you use it.",
    "unlikely": "NOT confirmed. The claim is false only if these assumptions hold. Say so if you use it.",
    "unknown": "Neither the claim nor its negation follows. Do not state either as fact.",
    "inconsistent": "These statements contradict each other, so nothing can be confirmed.",
    "timeout": "The check ran out of time, so nothing is known. Try a narrower claim.",
}
_MEANINGS_FOR_QUERIES = _MEANINGS | {
    "proved": "These answers are confirmed: they follow from the knowledge base.",
    "refuted": "It is confirmed that nothing satisfies the query.",
    "likely": "NOT confirmed. These answers follow only if these assumptions hold. Say so if you use them.",
    "unlikely": "NOT confirmed. Nothing satisfies the query only if these assumptions hold. Say so if you use it.",
    "unknown": "No answer follows from the knowledge base. That does not show that there is none.",
}
_MISWORDED = "The knowledge base words this differently. Call again with the wording below that means the same, if any."
_UNREAD = "The English has no one reading, so nothing was checked. Call again with the claim in logic."
_SHORTEST_ASSUMPTION = 30
_ROOM_FOR_PAGING = 35
_MOST_LINES_OF_GROUNDS = 6


def summarise(answer: Json, max_tokens: int = DEFAULT_TOKENS, *, offset: int = 0) -> str:
    """Describe an answer within `max_tokens`. What matters most comes first, since the rest may be cut.

    `offset` is the position at which this page of an open query's answers starts.
    """
    page = Page(max_tokens)
    is_open = "?" in answer["checked"] and bool(free_variables(parse_query(answer["checked"])))
    page.add(f"{answer['verdict'].upper()}. {_meaning(answer, is_open)}")
    _add_assumptions(page, answer)
    page.extend(_readings(answer))
    if answer["bindings"]:
        _add_bindings(page, answer, offset)
        return str(page)
    page.extend(_warnings(answer))
    if is_open and offset and answer["verdict"] in ("proved", "likely"):
        page.add(f"No more answers: there are at most {offset:,}.")
    else:
        page.extend(_reasons(answer))
    return str(page)


def _meaning(answer: Json, is_open: bool) -> str:
    """Say what the verdict means, or how to call again. A small model acts on this first line alone."""
    if answer["verdict"] == "unknown" and any(answer.get("suggestions", {}).values()):
        return _MISWORDED
    if answer["verdict"] == "unknown" and answer["reading"] and not answer["checked"]:
        return _UNREAD
    return (_MEANINGS_FOR_QUERIES if is_open else _MEANINGS)[answer["verdict"]]


def _add_assumptions(page: Page, answer: Json) -> None:
    """List the assumptions, shortened if need be. The agent's own premises shrink first, since it knows them."""
    assumptions = answer["assumptions"]
    given = [f"Assumed (a premise): {each['statement']}" for each in assumptions if each["kind"] == "given"]
    lines = [_assumed(each, answer) for each in assumptions if each["kind"] != "given"]
    if sum(map(count_tokens, lines + given)) > page.room // 2 and len(given) > 1:
        lines.insert(0, f"Assumed: {len(given)} statements that you gave.")
    else:
        lines += given
    longest = page.room
    if sum(count_tokens(line) + 1 for line in lines) > page.room:
        page.add(f"It rests on {len(assumptions):,} assumption(s), too long to show in full.")
        longest = max(_SHORTEST_ASSUMPTION, page.room // len(lines) - 1)
    page.extend(lines, longest)


def _assumed(assumption: Json, answer: Json) -> str:
    """Describe one assumption that a model made: a translation, or a guessed rule with its score."""
    if is_the_reading(assumption, answer):
        return f"Assumed: that the English means {_reading(answer['reading'])}"
    if assumption["kind"] == "query translation":
        return f"Assumed: that the English means {assumption['statement']}"
    english = f" # {assumption['english']}" if assumption.get("english") else ""
    return f"Assumed (score {assumption['score']:.2f}): {assumption['statement']}{english}"


def _reading(reading: Json) -> str:
    """Show a reading's logic, what it supposes, and its sentence."""
    supposed = "; ".join(each["logic"] for each in reading.get("supposed", ()))
    return f"{reading['logic']}{', supposing ' * bool(supposed)}{supposed} # {reading['sentence']}"


def _readings(answer: Json) -> Iterator[str]:
    """Yield the lines that say how an English claim was read, and what else it could mean."""
    if not (reading := answer["reading"]):
        return
    if reading["logic"] and all(each["kind"] != "translation" for each in answer["assumptions"]):
        yield f"Read as: {_reading(reading)}"
    if (exact := answer["exact"]) and exact["given"]:
        # A what-if can only come back as `given`, so no second call could confirm it.
        yield f"Exact claim: {exact['claim']}, which is {exact['verdict']} only given {'; '.join(exact['given'])}"
    elif exact:
        yield f"To confirm it, call again with this exact claim, if it is what you mean: {exact['claim']}"
    yield from (f"It could mean: {_reading(each)}" for each in reading["candidates"])


def _source(cited: Json) -> str:
    """Cite a statement as `file:line` without its folder, or by its origin if it has no file."""
    if "file" not in cited:
        return str(cited.get("origin", ""))
    return PurePath(cited["file"]).name + (f":{cited['line']}" if cited.get("line") else "")


def _warnings(answer: Json) -> Iterator[str]:
    """Yield the lines about conflicts, unknown terms, votes and notes."""
    yield from (f"Conflict: {each['statement']} [{_source(each)}]" for each in answer["conflict"])
    if answer["verified"] and any(each["origin"] == "assumption" for each in answer["premises"]):
        yield "Note: this holds without `given`, which made no difference."
    if answer["verdict"] not in ("likely", "unlikely") or answer["method"] == "strict":
        for term in answer["unknown_terms"]:
            if wordings := answer.get("suggestions", {}).get(f"{term['name']}/{term.get('arity')}"):
                yield f"{describe_term(term | {'closest': []})} It has: {'; '.join(wordings)}"
            else:
                yield describe_term(term)
    if answer["method"] == "pacs":
        tally = f"Votes: {answer['votes']['true']} true, {answer['votes']['false']} false."
        yield f"No vote decided it: {answer['reason']}." if answer["reason"] else tally
    yield from (f"Note: {note}" for note in answer["notes"])


def _add_bindings(page: Page, answer: Json, offset: int) -> None:
    """List as many of an open query's answers as fit, and the offset from which to fetch the rest.

    The first comes whole and before any warning, whatever room is left. A lone answer is followed by its reasons.
    """
    first, *others = (f"- {each}" for each in describe_bindings(answer))
    total, heading = offset + 1 + len(others) + answer["more_bindings"], len(page.lines)
    page.room -= _ROOM_FOR_PAGING
    page.insist(first)
    rest = len(page.lines)
    page.extend(_warnings(answer))
    warnings, page.lines[rest:] = page.lines[rest:], []
    last = offset + 1 + page.extend(others, longest=sys.maxsize)
    page.lines.insert(heading, f"Answers {offset + 1:,} to {last:,} of {total:,}:")
    page.lines += warnings
    if last < total:
        page.is_cut = False
        page.lines.append(f"[cut: for the rest, call find_answers with offset={last}]")
    elif total == 1:
        page.extend(_reasons(answer))


def _reasons(answer: Json) -> Iterator[str]:
    """Yield the lines that explain the verdict: every ground of a refusal, the way out, and the decisive rules."""
    steps = [] if answer["conflict"] else answer["proof"]
    heading, blocked = further_grounds(answer)
    proof, is_abridged = outline(steps, root_of(steps, bool(answer["bindings"])), _source) if steps else ([], False)
    explained = [grounds([each], _source) for each in blocked]
    if blocked and len(proof) + sum(map(len, explained)) > _MOST_LINES_OF_GROUNDS:
        # The data gives way, so that a cut does not hide the last ground.
        proof, *explained = ([line for line in each if not is_data(line)] for each in (proof, *explained))
    yield from _listed("Because:", proof)
    yield from [f"[cut: the proof has {len(steps):,} steps in all]"] * is_abridged
    yield from _listed(heading, [line for each in explained for line in each])
    yield from filter(None, [way_out(answer["blocked"])])
    if answer["missing"]:
        yield f"It would follow given: {'; '.join(answer['missing'])}"


def _listed(title: str, lines: list[str]) -> Iterator[str]:
    yield from [title] if lines else ()
    for line in lines:
        text = line.lstrip(" ")
        yield f"{line.removesuffix(text)}- {text}"
