"""An answer as text for people: the result, the reasons for it, and what is assumed or missing."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat

from whyso.answers.outline import further_grounds, grounds, outline, way_out
from whyso.answers.translation import is_the_reading
from whyso.kb.pitfalls import our_spelling
from whyso.logic.hints import TEXT_TEST_FORMS
from whyso.logic.money import Money
from whyso.logic.printer import quote, show_value, visible
from whyso.storage import Json

_MOST_BINDINGS, _DEEPEST_INDENT = 50, 20
_MEANINGS = {
    "proved": "verified",
    "refuted": "verified",
    "likely": "not verified: it rests on assumptions",
    "unlikely": "not verified: it rests on assumptions",
    "unknown": "neither it nor its negation follows",
    "inconsistent": "these statements contradict each other",
    "timeout": "no verdict",
}


def place(cited: Json) -> str:
    """Say where a statement, or a value from a record, comes from."""
    if cited.get("origin", "kb") == "kb":
        return ":".join(str(cited[key]) for key in ("file", "line") if cited.get(key))
    return "premise" if cited["origin"] == "premise" else f"ASSUMED, score {cited['score']:.2f}"


def _cite(cited: Json) -> str:
    comment = f"  # {cited['comment']}" if "comment" in cited else ""
    return f"{cited['statement']}  [{place(cited)}]{comment}"


def describe_term(term: Json) -> str:
    what = "name" if term["kind"] == "name" else f"{term['arity']}-place predicate"
    closest = f" Closest: {', '.join(map(quote, term['closest']))}." if term["closest"] else ""
    if term["kind"] == "predicate" and our_spelling(term["name"]) == TEXT_TEST_FORMS:
        closest += f" For a test of text, write {TEXT_TEST_FORMS}."
    return f"The KB has no {what} {quote(term['name'])}.{closest}"


def describe_bindings(answer: Json) -> Iterator[str]:
    """Yield each binding as text, such as `who = "Ann", paid = 5 EUR`."""

    def shown(value: str | float, currency: str | None) -> str:
        if isinstance(value, str):
            # An amount that JSON would round is text, and has its currency already.
            return value if currency else quote(value)
        return show_value(Money(str(value), currency)) if currency else str(value)

    of_each: Iterable[Json] = answer.get("currencies") or repeat({})
    for binding, currencies in zip(answer["bindings"], of_each, strict=False):
        yield ", ".join(f"{name} = {shown(value, currencies.get(name))}" for name, value in binding.items())


def render(answer: Json, *, full: bool = False) -> str:
    """Write an answer, as `Answer.to_json` gives it, as text for a terminal. With `full`, show every proof step."""
    verdict = answer["verdict"]
    score = f", score {answer['score']:.2f}" if verdict in ("likely", "unlikely") else ""
    lines = [f"{verdict.upper()} ({_MEANINGS[verdict]}{score}): {' '.join(answer['query'].split())}"]
    for title, entries in _sections(answer, full):
        if listed := [f"  {entry}" for entry in entries]:
            lines += [title, *listed]
    lines += filter(None, [way_out(answer["blocked"])])
    lines += map(describe_term, answer["unknown_terms"])
    return "\n".join(map(visible, [*lines, *answer["notes"], *_exact(answer["exact"])]))


def _exact(exact: Json | None) -> Iterator[str]:
    if exact:
        yield f"Asked as logic, this is {exact['verdict']}, and so verified:"
        yield f"  {exact['claim']}"
        yield from (f"  given {each}" for each in exact["given"])


def _reading(reading: Json) -> list[str]:
    verdict = f"  [{reading['verdict']}]" if "verdict" in reading else ""
    supposed = (f"  supposing {each['logic']}: {each['sentence']}" for each in reading.get("supposed", ()))
    return [f"{reading['sentence']}{verdict}", f"  {reading['logic']}", *supposed]


def _sections(answer: Json, full: bool) -> Iterator[tuple[str, list[str]]]:
    if reading := answer["reading"]:
        yield "Read as:", _reading(reading) if reading["logic"] else []
        title = "It could also mean:" if reading["logic"] else "It could mean:"
        yield title, [line for each in reading["candidates"] for line in _reading(each)]
    bindings = answer["bindings"]
    left_out = max(0, len(bindings) - _MOST_BINDINGS) + answer["more_bindings"]
    shown = list(islice(describe_bindings(answer), _MOST_BINDINGS))
    yield "Answers:", shown + [f"and {left_out:,} more (see --json)"] * bool(left_out)
    yield "Conflict:", [_cite(statement) for statement in answer["conflict"]]
    explained = _tree if full else _outline
    titles = ("Proof:", "Proof of the first answer:") if full else ("Because:", "The first, because:")
    yield titles[len(bindings) > 1], explained(answer["proof"], bool(bindings))
    for number, other in enumerate(answer["other_proofs"], 2):
        yield f"Proof {number} (score {other['score']:.2f}):", explained(other["proof"], False)
    yield "Assumed:", [f"{_assumed(each, answer)}  [{_source(each)}]" for each in answer["assumptions"]]
    heading, blocked = further_grounds(answer)
    yield heading, grounds(blocked, place)
    for number, near in enumerate(answer["near_proofs"]):
        by = [f"  by {_cite(rule)}" for rule in near["rules"][:3]]
        yield "Or given:" if number else "It would follow given:", [*near["missing"], *by]


def _source(assumption: Json) -> str:
    if assumption["kind"] == "draft":
        return f"DRAFT, {assumption['file']}:{assumption['line']}"
    return f"score {assumption['score']:.2f}"


def _assumed(assumption: Json, answer: Json) -> str:
    statement = str(assumption["statement"])
    if assumption["kind"] == "query translation":
        return f"that the query means {statement}"
    return "that the reading above is right" if is_the_reading(assumption, answer) else statement


def root_of(steps: list[Json], is_first_binding: bool) -> int:
    """The id of the step that concludes the query, or its first binding."""
    used = {number for step in steps for number in step["uses"]}
    roots: list[int] = [step["id"] for step in steps if step["id"] not in used]
    return roots[0 if is_first_binding else -1]


def _outline(steps: list[Json], is_first_binding: bool) -> list[str]:
    if not steps:
        return []
    lines, is_abridged = outline(steps, root_of(steps, is_first_binding), place)
    return lines + [f"({len(steps):,} steps in all: see --full)"] * is_abridged


def _tree(steps: list[Json], is_first_binding: bool) -> list[str]:
    return list(_walk(steps, root_of(steps, is_first_binding))) if steps else []


def _walk(steps: list[Json], root: int) -> Iterator[str]:
    stack, shown = [(root, 0)], set()
    while stack:
        number, depth = stack.pop()
        step, indent = steps[number - 1], "  " * min(depth, _DEEPEST_INDENT)
        is_leaf = "statement" in step and not step["uses"] and "binding" not in step
        if number in shown and not is_leaf:
            yield f"{indent}{step['sentence']}  [shown above]"
            continue
        shown.add(number)
        if is_leaf:
            yield f"{indent}{step['sentence']}  [{place(step)}]" + (
                f"  # {step['comment']}" if "comment" in step else ""
            )
            continue
        yield indent + ("a contradiction" if step["conclusion"] == "false" else step["sentence"])
        if "statement" in step:
            yield f"{indent}  by {_cite(step)}"
        elif step["kind"] == "cases":
            yield f"{indent}  by cases, since these cannot all hold:"
        yield from (f"{indent}  {each['sentence']}  [supposing the opposite]" for each in step.get("supposed", ()))
        yield from (f"{indent}  {value}" for value in step.get("working", ()))
        yield from (f"{indent}  {each['path']} = {each['value']}  [{place(each)}]" for each in step.get("reads", ()))
        stack += [(used, depth + 1) for used in reversed(step["uses"])]
