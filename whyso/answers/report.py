"""Proofs and explanations as plain JSON."""

from decimal import Decimal

from whyso.logic.formulas import Absent, Compare, Record, Value
from whyso.logic.printer import show, show_path, show_value
from whyso.logic.sentences import say
from whyso.logic.statements import Statement
from whyso.logic.values import OPPOSITE
from whyso.proof.steps import Binding, Step
from whyso.proof.workings import Reading, Working
from whyso.prover.explain.whynot import Block, NearProof
from whyso.storage import Json

_LARGEST_EXACT_INTEGER = 2**53


def json_value(value: Value) -> str | int | float:
    """A number that a JSON reader would round stays text."""
    if isinstance(value, Decimal) and abs(value) < _LARGEST_EXACT_INTEGER:
        if value == int(value):
            return int(value)
        if Decimal(repr(float(value))) == value:
            return float(value)
    return str(value) if isinstance(value, str) else show_value(value)


def json_statement(statement: Statement) -> Json:
    cited: Json = {"statement": statement.text, "origin": statement.origin}
    if statement.origin == "kb":
        cited |= {"file": statement.file, "line": statement.line}
    if statement.origin == "assumption":
        cited["score"] = statement.score
    if statement.is_record:
        cited["record"] = True
    if statement.comment:
        cited["comment"] = statement.comment
    return cited


def json_assumption(statement: Statement, is_premise: bool) -> Json:
    assert statement.formula is not None
    kind = "given" if is_premise else "bridge"
    return {
        "statement": statement.text,
        "score": statement.score,
        "kind": kind,
        "sentence": say(statement.formula),
    }


def _json_binding(binding: Binding) -> list[list[str]]:
    return [[name, show_value(value)] for name, value in binding]


def json_steps(steps: list[Step]) -> list[Json]:
    return [_json_step(number, steps) for number in range(len(steps))]


def _json_step(number: int, steps: list[Step]) -> Json:
    step = steps[number]
    conclusion, statement = step.conclusion, step.statement
    is_assumed = statement is not None and statement.origin == "assumption"
    shown: Json = {
        "id": number + 1,
        "kind": "assumption" if is_assumed else step.kind,
        "conclusion": show(conclusion.body if isinstance(conclusion, Absent) else conclusion),
        "sentence": say(conclusion),
        "uses": [used + 1 for used in step.uses],
    }
    if statement is not None:
        shown |= json_statement(statement)
    if step.binding:
        shown["binding"] = _json_binding(step.binding)
        if values := list(filter(None, map(_comparison, step.workings))):
            shown["values"] = values
    if step.readings:
        shown["reads"] = list(map(_json_reading, step.readings))
    if step.because:
        shown["because"] = step.because
    if isinstance(conclusion, Absent) and conclusion.besides_defaults:
        shown["besides_defaults"] = True
    if step.supposed:
        shown["supposed"] = [
            {"clause": show(clause), "sentence": say(clause), "binding": _json_binding(binding)}
            for clause, binding in step.supposed
        ]
    return shown


def _comparison(working: Working) -> str | None:
    """A comparison as it came out, such as `92 > 75`. None for one that only names a record."""
    comparison, left, right, held, _ = working
    if isinstance(left, Record):
        return None
    symbol = comparison.operator if held else OPPOSITE[comparison.operator]
    return show(Compare(symbol, comparison.left if symbol.endswith("is") else left, right))


def _json_reading(reading: Reading) -> Json:
    place = {"file": reading.file} if reading.file else {}
    return (
        {"path": show_path(reading.path), "value": show_value(reading.value)}
        | place
        | ({"line": reading.line} if reading.line else {})
    )


def json_near_proof(near: NearProof) -> Json:
    return {
        "missing": [show(fact) for fact in near.missing],
        "sentences": [say(fact) for fact in near.missing],
        "rules": [json_statement(rule) for rule in near.rules],
    }


def json_block(block: Block) -> Json:
    shown = json_statement(block.rule)
    if isinstance(block.condition, Absent):
        assert block.proof is not None
        exception = block.condition.body
        steps = json_steps(block.proof.steps)
        values = [value for step in steps for value in step.get("values", ())]
        return shown | {
            "exception": show(exception),
            "reason": say(exception),
            "values": values,
            "proof": steps,
        }
    assert block.values is not None
    return shown | {
        "condition": show(block.condition),
        "reason": show(block.values),
        "values": [show(block.values)],
    }
