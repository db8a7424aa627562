"""An answer as a short text for a model: what it may say, and what it can do next."""

from collections.abc import Iterator
from pathlib import PurePath

from whyso.prover.display import describe_binding, describe_block, describe_term
from whyso.prover.report import Json

MOST_CHARACTERS = 2_000
_LONGEST_LINE = 400
_MEANINGS = {
    "proved": "The claim is confirmed: it follows from the knowledge base.",
    "refuted": "The claim is confirmed to be false: its negation follows from the knowledge base.",
    "likely": "NOT confirmed. The claim follows only if these assumptions hold. Say so if you use it.",
    "unlikely": "NOT confirmed. The claim is false only if these assumptions hold. Say so if you use it.",
    "unknown": "Neither the claim nor its negation follows. Do not state either as fact.",
    "inconsistent": "These statements contradict each other, so nothing can be confirmed.",
    "timeout": "The check ran out of time, so nothing is known. Try a narrower claim.",
}
_CUT = "[cut: there is more than fits here]"


def summarise(answer: Json, most_characters: int = MOST_CHARACTERS) -> str:
    """What matters most comes first, since the rest may be cut."""
    lines = [f"{answer['verdict'].upper()}. {_MEANINGS[answer['verdict']]}"]
    room = most_characters - len(lines[0]) - len(_CUT) - 1
    for line in _details(answer):
        line = line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [cut]"
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines, _CUT])
        lines.append(line)
    return "\n".join(lines)


def _source(cited: Json) -> str:
    """The file's name alone: where the host keeps its files is no business of the model's."""
    return f"{PurePath(cited['file']).name}:{cited['line']}" if "file" in cited else cited["origin"]


def _details(answer: Json) -> Iterator[str]:
    yield from (f"Assumed (score {each['score']:.2f}): {each['statement']}" for each in answer["assumptions"])
    yield from (f"Conflict: {each['statement']} [{_source(each)}]" for each in answer["conflict"])
    if answer["verdict"] not in ("likely", "unlikely"):
        yield from map(describe_term, answer["unknown_terms"])
    yield from answer["notes"]
    if bindings := answer["bindings"]:
        yield f"{len(bindings) + answer['more_bindings']:,} answer(s):"
        yield from map(describe_binding, bindings)
        if answer["more_bindings"]:
            yield _CUT
        return
    for block in answer["blocked"]:
        yield f"Blocked: {describe_block(block)}, in {block['statement']} [{_source(block)}]"
    if answer["missing"]:
        yield f"It would follow given: {'; '.join(answer['missing'])}"
    steps = [] if answer["conflict"] else [step for step in reversed(answer["proof"]) if step["kind"] != "combined"]
    if steps:
        yield "Because:"
    for step in steps:
        values = f" ({', '.join(step['values'])})" if "values" in step else ""
        source = f" [{_source(step)}]" if "statement" in step else ""
        yield f"- {step['sentence']}{values}{source}" + (f" # {step['comment']}" if "comment" in step else "")
