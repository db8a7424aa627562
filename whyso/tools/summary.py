"""An answer as a short text for a model: what it may say, and what it can do next.

Only the first line starts with a verdict. Every other starts with a label of ours, so no name can pass for one.
"""

from collections.abc import Iterator
from pathlib import PurePath

from whyso.logic.formulas import atoms, free_variables
from whyso.logic.parser import parse_formula, parse_query
from whyso.prover.display import describe_binding, describe_block, describe_term
from whyso.prover.report import Json
from whyso.tools.bounds import DEFAULT_TOKENS, Page, count_tokens

_MEANINGS = {
    "proved": "The claim is confirmed: it follows from the knowledge base.",
    "refuted": "The claim is confirmed to be false: its negation follows from the knowledge base.",
    "likely": "NOT confirmed. The claim follows only if these assumptions hold. Say so if you use it.",
    "unlikely": "NOT confirmed. The claim is false only if these assumptions hold. Say so if you use it.",
    "unknown": "Neither the claim nor its negation follows. Do not state either as fact.",
    "inconsistent": "These statements contradict each other, so nothing can be confirmed.",
    "timeout": "The check ran out of time, so nothing is known. Try a narrower claim.",
}
_MEANINGS_FOR_QUERIES = {
    "proved": "These answers are confirmed: they follow from the knowledge base.",
    "refuted": "It is confirmed that nothing satisfies the query.",
    "likely": "NOT confirmed. These answers follow only if these assumptions hold. Say so if you use them.",
    "unknown": "No answer follows from the knowledge base. That does not show that there is none.",
}
_SHORTEST_ASSUMPTION = 30
_ROOM_FOR_PAGING = 35


def summarise(answer: Json, max_tokens: int = DEFAULT_TOKENS, *, offset: int = 0) -> str:
    """What matters most comes first, since the rest may be cut. `offset` is where an open query's page starts."""
    verdict, page = answer["verdict"], Page(max_tokens)
    is_open = "?" in answer["checked"] and bool(free_variables(parse_query(answer["checked"])))
    meanings = _MEANINGS | _MEANINGS_FOR_QUERIES if is_open else _MEANINGS
    page.add(f"{verdict.upper()}. {meanings[verdict]}")
    _add_assumptions(page, answer["assumptions"])
    page.extend(_warnings(answer))
    if answer["bindings"]:
        _add_bindings(page, answer, offset)
    elif is_open and offset and verdict in ("proved", "likely"):
        page.add(f"No more answers: there are at most {offset:,}.")
    else:
        page.extend(_reasons(answer))
    return str(page)


def _add_assumptions(page: Page, assumptions: list[Json]) -> None:
    """Nothing else gets room until these have it. The caller knows what it gave, so that is the first to shrink."""
    given = [f"Assumed (you gave it): {each['statement']}" for each in assumptions if each["kind"] == "given"]
    lines = [
        f"Assumed (score {each['score']:.2f}): {each['statement']}" for each in assumptions if each["kind"] != "given"
    ]
    if sum(map(count_tokens, lines + given)) > page.room // 2 and len(given) > 1:
        lines.insert(0, f"Assumed: {len(given)} statements that you gave.")
    else:
        lines += given
    if sum(count_tokens(line) + 1 for line in lines) <= page.room:
        longest = page.room
    else:
        page.add(f"It rests on {len(assumptions):,} assumption(s), too long to show in full.")
        longest = max(_SHORTEST_ASSUMPTION, page.room // len(lines) - 1)
    all(page.add(line, longest) for line in lines)


def _source(cited: Json) -> str:
    """The file's name alone: where the host keeps its files is no business of the model's."""
    return f"{PurePath(cited['file']).name}:{cited['line']}" if "file" in cited else cited["origin"]


def _warnings(answer: Json) -> Iterator[str]:
    yield from (f"Conflict: {each['statement']} [{_source(each)}]" for each in answer["conflict"])
    if answer["verdict"] not in ("likely", "unlikely"):
        yield from map(describe_term, _unknown_terms(answer))
    if answer["method"] == "pacs":
        votes = answer["votes"]
        yield (
            f"No vote decided it: {answer['reason']}."
            if answer["reason"]
            else f"Votes: {votes['true']} true, {votes['false']} false."
        )
    yield from (f"Note: {note}" for note in answer["notes"])


def _unknown_terms(answer: Json) -> list[Json]:
    """What the host supplied for this user is not in the KB either, and is no slip of the agent's."""
    trusted = (
        each["statement"] for each in answer["premises"] if answer["unknown_terms"] and each["origin"] == "premise"
    )
    supplied = [atom for statement in trusted for atom in atoms(parse_formula(statement))]
    known = {(atom.spelling, len(atom.args)) for atom in supplied} | {
        (arg, None) for atom in supplied for arg in atom.args
    }
    return [term for term in answer["unknown_terms"] if (term["name"], term.get("arity")) not in known]


def _add_bindings(page: Page, answer: Json, offset: int) -> None:
    """The next offset follows from what fitted, so a cut skips no answer."""
    bindings, heading = answer["bindings"], len(page.lines)
    total = offset + len(bindings) + answer["more_bindings"]
    was_cut = page.is_cut
    page.room -= _ROOM_FOR_PAGING
    last = offset + page.extend(f"- {describe_binding(binding)}" for binding in bindings)
    page.is_cut = was_cut or last == offset
    if not page.is_cut:
        page.lines.insert(heading, f"Answers {offset + 1:,} to {last:,} of {total:,}:")
        if last < total:
            page.lines.append(f"[cut: for the rest, call find_answers with offset={last}]")


def _reasons(answer: Json) -> Iterator[str]:
    blocks = [
        f"Blocked: {describe_block(each)}, in {each['statement']} [{_source(each)}]" for each in answer["blocked"]
    ]
    # A proof from absence says only that nothing was found. The blocked rules say why.
    are_the_reason = not answer["proof"] or any(step["kind"] == "absent" for step in answer["proof"])
    yield from blocks if are_the_reason else ()
    if answer["missing"]:
        yield f"It would follow given: {'; '.join(answer['missing'])}"
    steps = [] if answer["conflict"] else [step for step in reversed(answer["proof"]) if step["kind"] != "combined"]
    if steps:
        yield "Because:"
    for step in steps:
        values = f" ({', '.join(step['values'])})" if "values" in step else ""
        source = f" [{_source(step)}]" if "statement" in step else ""
        yield f"- {step['sentence']}{values}{source}" + (f" # {step['comment']}" if "comment" in step else "")
    yield from () if are_the_reason else blocks
