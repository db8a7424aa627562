"""Proofs and explanations as plain JSON."""

from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Any

from whyso.logic.formulas import Absent, Aggregate, Compare, Value, Var, substitute, walk
from whyso.logic.printer import show, show_value
from whyso.logic.sentences import say
from whyso.logic.statements import Declaration, Statement
from whyso.logic.values import OPPOSITE, BadValue, Undetermined, compare, evaluate
from whyso.proof.steps import Binding, Step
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
    return show_value(value) if isinstance(value, Decimal | Fraction | date) else value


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


def json_steps(steps: list[Step], today: date) -> list[Json]:
    return [_json_step(number, steps, today) for number in range(len(steps))]


def _json_step(number: int, steps: list[Step], today: date) -> Json:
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
        if values := _comparisons(step, [steps[used] for used in step.uses], today):
            shown["values"] = values
    if step.supposed:
        shown["supposed"] = [
            {"clause": show(clause), "sentence": say(clause), "binding": _json_binding(binding)}
            for clause, binding in step.supposed
        ]
    return shown


def _comparisons(step: Step, used: list[Step], today: date) -> list[str]:
    """The step's comparisons as they came out, such as `92 > 75`."""
    content = step.statement.content if step.statement else step.conclusion
    if isinstance(content, Declaration) or (
        step.statement and not any(sign in step.statement.text for sign in "<>=≤≥≠")
    ):
        return []
    totals = {each.conclusion.left: each.conclusion.right for each in used if isinstance(each.conclusion, Compare)}
    values = {Var(name): value for name, value in step.binding}

    def total(aggregate: Aggregate) -> Any:
        if (known := totals.get(substitute(aggregate, values))) is None:
            raise Undetermined
        return known

    outcomes = []
    for node in walk(content):  # type: ignore[arg-type]
        if isinstance(node, Compare):
            try:
                left, right = (evaluate(side, values, today, total) for side in (node.left, node.right))
                symbol = node.operator if compare(node.operator, left, right) else OPPOSITE[node.operator]
            except (BadValue, Undetermined):
                continue
            outcomes.append(show(Compare(symbol, left, right)))
    return outcomes


def json_near_proof(near: NearProof) -> Json:
    return {
        "missing": [show(fact) for fact in near.missing],
        "sentences": [say(fact) for fact in near.missing],
        "rules": [json_statement(rule) for rule in near.rules],
    }


def json_block(block: Block, today: date) -> Json:
    shown = json_statement(block.rule)
    if isinstance(block.condition, Absent):
        assert block.proof is not None
        exception = block.condition.body
        steps = json_steps(block.proof.steps, today)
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
